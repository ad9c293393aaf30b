//! A chunk's description of its own types.

use std::borrow::Cow;

use foldhash::HashMap;

use super::bytes::Bytes;

/// Values nest two or three deep. A type that contains itself would nest for ever.
const DEEPEST_VALUE: u8 = 16;

#[derive(Default)]
pub(super) struct Types {
    pub(super) classes: Vec<Class>,
    by_id: HashMap<u64, usize>,
}

pub(super) struct Class {
    pub(super) name: String,
    pub(super) encoding: Encoding,
    pub(super) fields: Vec<Field>,
    /// How many varints a value is, if it is nothing else.
    pub(super) varints: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    /// A varint, cut to this many bits and then signed.
    Integer(u32),
    /// This many bytes, big-endian.
    Fixed(usize),
    Text,
    Fields,
}

pub(super) struct Field {
    pub(super) name: String,
    /// An index into the classes.
    pub(super) class: usize,
    pub(super) is_key: bool,
    pub(super) is_array: bool,
    /// Nanoseconds in one unit of a time, or `None` for ticks.
    pub(super) unit: Option<i64>,
}

struct Element {
    parent: Option<usize>,
    name: usize,
    attributes: Vec<(usize, usize)>,
}

/// Parents come before their children.
fn read_elements(bytes: &mut Bytes<'_>, strings: usize) -> Option<Vec<Element>> {
    let index = |bytes: &mut Bytes<'_>| {
        usize::try_from(bytes.varint()?).ok().filter(|&index| index < strings)
    };
    let mut elements = Vec::new();
    let mut open = vec![(None, 1)];
    while let Some((parent, children)) = open.pop() {
        if children == 0 {
            continue;
        }
        open.push((parent, children - 1));
        let name = index(bytes)?;
        let attributes =
            (0..bytes.count()?).map(|_| index(bytes).zip(index(bytes))).collect::<Option<_>>()?;
        open.push((Some(elements.len()), bytes.count()?));
        elements.push(Element { parent, name, attributes });
        // The JDK's tree has a few thousand elements, five deep.
        if open.len() > 64 || elements.len() > 1 << 20 {
            return None;
        }
    }
    Some(elements)
}

impl Types {
    /// Reads the body of a metadata record.
    pub(super) fn read(mut bytes: Bytes<'_>) -> Option<Self> {
        bytes.skip_varints(3)?;
        let count = bytes.count().filter(|&count| count <= 1 << 20)?;
        let strings: Vec<Cow<'_, str>> = (0..count)
            .map(|_| Some(bytes.text()?.decode().unwrap_or_default()))
            .collect::<Option<_>>()?;
        let elements = read_elements(&mut bytes, strings.len())?;
        let attribute = |element: &Element, key: &str| {
            element
                .attributes
                .iter()
                .find(|&&(name, _)| strings[name] == key)
                .map(|&(_, value)| &*strings[value])
        };
        let id = |element: &Element, key: &str| attribute(element, key)?.parse::<u64>().ok();
        // Names are only compared with short ones, and a long one could be copied a million times.
        let name = |element: &Element| {
            Some(attribute(element, "name")?.chars().take(200).collect::<String>())
        };
        let named = |tag: &'static str| {
            let strings = &strings;
            elements.iter().enumerate().filter(move |(_, element)| strings[element.name] == tag)
        };

        let mut types = Self::default();
        let (mut classes, mut fields) = (HashMap::default(), HashMap::default());
        for (at, element) in named("class") {
            types.by_id.insert(id(element, "id")?, types.classes.len());
            classes.insert(at, types.classes.len());
            types.classes.push(Class::new(name(element)?));
        }
        for (at, element) in named("field") {
            let owner = *classes.get(&element.parent?)?;
            let field = Field {
                name: name(element)?,
                class: types.index_of(id(element, "class")?)?,
                is_key: attribute(element, "constantPool") == Some("true"),
                is_array: attribute(element, "dimension") == Some("1"),
                unit: None,
            };
            fields.insert(at, (owner, types.classes[owner].fields.len()));
            types.classes[owner].fields.push(field);
        }
        for (_, element) in named("annotation") {
            let kind = id(element, "class").and_then(|id| types.name_of(id));
            if let (Some("jdk.jfr.Timespan" | "jdk.jfr.Timestamp"), Some(&(owner, field))) =
                (kind, fields.get(&element.parent?))
            {
                types.classes[owner].fields[field].unit =
                    attribute(element, "value").and_then(nanoseconds_in);
            }
        }
        for index in 0..types.classes.len() {
            let is_varint = |field: &Field| {
                !field.is_array
                    && (field.is_key
                        || matches!(types.classes[field.class].encoding, Encoding::Integer(_)))
            };
            let Class { encoding, fields, .. } = &types.classes[index];
            let is_flat =
                *encoding == Encoding::Fields && !fields.is_empty() && fields.iter().all(is_varint);
            types.classes[index].varints = is_flat.then_some(fields.len());
        }
        Some(types)
    }

    pub(super) fn index_of(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    pub(super) fn name_of(&self, id: u64) -> Option<&str> {
        Some(&self.classes[self.index_of(id)?].name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.classes.iter().any(|class| class.name == name)
    }

    pub(super) fn skip_value(&self, class: usize, bytes: &mut Bytes<'_>) -> Option<()> {
        self.skip_nested(class, bytes, DEEPEST_VALUE)
    }

    pub(super) fn skip_field(&self, field: &Field, bytes: &mut Bytes<'_>) -> Option<()> {
        self.skip_nested_field(field, bytes, DEEPEST_VALUE)
    }

    fn skip_nested(&self, class: usize, bytes: &mut Bytes<'_>, depth: u8) -> Option<()> {
        let class = &self.classes[class];
        match class.encoding {
            Encoding::Integer(_) => bytes.varint().map(drop),
            Encoding::Fixed(length) => bytes.take(length).map(drop),
            Encoding::Text => bytes.text().map(drop),
            // A value of no bytes could be repeated without end.
            Encoding::Fields if class.fields.is_empty() || depth == 0 => None,
            Encoding::Fields => class
                .fields
                .iter()
                .try_for_each(|field| self.skip_nested_field(field, bytes, depth - 1)),
        }
    }

    fn skip_nested_field(&self, field: &Field, bytes: &mut Bytes<'_>, depth: u8) -> Option<()> {
        let count = if field.is_array { bytes.count()? } else { 1 };
        match if field.is_key { Some(1) } else { self.classes[field.class].varints } {
            Some(each) => bytes.skip_varints(count.checked_mul(each)?),
            None => (0..count).try_for_each(|_| self.skip_nested(field.class, bytes, depth)),
        }
    }
}

impl Class {
    fn new(name: String) -> Self {
        let encoding = match name.as_str() {
            "long" => Encoding::Integer(64),
            "int" | "char" => Encoding::Integer(32),
            "short" => Encoding::Integer(16),
            "byte" | "boolean" => Encoding::Fixed(1),
            "float" => Encoding::Fixed(4),
            "double" => Encoding::Fixed(8),
            "java.lang.String" => Encoding::Text,
            _ => Encoding::Fields,
        };
        Self { name, encoding, fields: Vec::new(), varints: None }
    }
}

fn nanoseconds_in(unit: &str) -> Option<i64> {
    match unit.trim_end_matches("_SINCE_EPOCH") {
        "NANOSECONDS" => Some(1),
        "MICROSECONDS" => Some(1_000),
        "MILLISECONDS" => Some(1_000_000),
        "SECONDS" => Some(1_000_000_000),
        _ => None,
    }
}
