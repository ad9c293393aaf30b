//! Categories, in which Firefox says what it was doing, and Firefox and samply say which tier ran.

use jitlens_model::{Activity, Result};

use crate::scan::columns::keep;
use crate::scan::json::Json;

#[derive(Default)]
pub(super) struct Categories {
    list: Vec<Category>,
    is_firefox: bool,
}

#[derive(Default)]
struct Category {
    name: String,
    subcategories: Vec<String>,
}

impl Category {
    fn read(json: &mut Json<'_>) -> Result<Self> {
        let mut category = Self::default();
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"name" => json.string_into(&mut category.name)?,
                    b"subcategories" => json.each_item(|json| {
                        keep(
                            &mut category.subcategories,
                            json.string()?.unwrap_or_default().to_owned(),
                        )
                    })?,
                    _ => {}
                }
            }
        }
        Ok(category)
    }
}

impl Categories {
    pub(super) fn read(&mut self, json: &mut Json<'_>) -> Result<()> {
        json.each_item(|json| {
            let category = Category::read(json)?;
            self.is_firefox |= category.name == "Layout";
            keep(&mut self.list, category)
        })
    }

    /// Whether every frame has a category that says what the VM was doing. Other producers' say
    /// where code lies.
    pub(super) fn is_firefox(&self) -> bool {
        self.is_firefox
    }

    /// A category's name and its subcategory's.
    pub(super) fn names(
        &self,
        category: usize,
        subcategory: Option<usize>,
    ) -> Option<(&str, &str)> {
        let Category { name, subcategories } = self.list.get(category)?;
        let inner = subcategory.and_then(|index| subcategories.get(index));
        Some((name, inner.map_or("", String::as_str)))
    }

    pub(super) fn activity(&self, names: (&str, &str)) -> Option<Activity> {
        match names {
            ("Idle", _) => Some(Activity::Idle),
            ("GC / CC" | "GC", _) => Some(Activity::Gc),
            ("JavaScript", "Parsing") => Some(Activity::Load),
            ("JavaScript", inner) if inner.starts_with("JIT Compile") => Some(Activity::Compile),
            _ if !self.is_firefox => None,
            ("JavaScript" | "Java" | "Kotlin", _) => Some(Activity::Application),
            _ => Some(Activity::Runtime),
        }
    }
}
