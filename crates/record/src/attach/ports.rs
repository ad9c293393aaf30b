//! The TCP ports on which a process, or anything in its network, listens.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::target::Target;

struct Listener {
    address: SocketAddr,
    inode: String,
}

/// The loopback addresses on which this very process listens.
pub(super) fn ports_of(target: &Target) -> Vec<SocketAddr> {
    let files = fs::read_dir(format!("/proc/{}/fd", target.pid)).into_iter().flatten().flatten();
    let open: HashSet<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
    let mut addresses = Vec::new();
    for Listener { address, inode } in listeners(target) {
        if address.ip().is_loopback()
            && open.contains(std::path::Path::new(&format!("socket:[{inode}]")))
        {
            addresses.push(address);
        }
    }
    addresses
}

pub(super) fn is_in_use(target: &Target, port: u16) -> bool {
    listeners(target).iter().any(|listener| listener.address.port() == port)
}

fn listeners(target: &Target) -> Vec<Listener> {
    let mut listeners = Vec::new();
    for table in ["tcp", "tcp6"] {
        let text = fs::read_to_string(format!("/proc/{}/net/{table}", target.pid));
        listeners.extend(text.unwrap_or_default().lines().filter_map(listener));
    }
    listeners
}

/// `0: 0100007F:240D 00000000:0000 0A …`, in which an address is words in the machine's order.
fn listener(line: &str) -> Option<Listener> {
    const LISTENING: &str = "0A";
    let fields: Vec<&str> = line.split_whitespace().collect();
    if *fields.get(3)? != LISTENING {
        return None;
    }
    let (host, port) = fields[1].split_once(':')?;
    let mut bytes = Vec::new();
    for at in (0..host.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(host.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    }
    let ip = match <[u8; 16]>::try_from(bytes.as_slice()) {
        Ok(long) => IpAddr::from(long),
        Err(_) => Ipv4Addr::from(*bytes.first_chunk::<4>()?).into(),
    };
    let address = SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?);
    Some(Listener { address, inode: (*fields.get(9)?).to_owned() })
}
