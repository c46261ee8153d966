//! A certificate or key as it was when the settings were read.
//!
//! librdkafka opens such a file for each new client, and a replica makes clients all the time. With the file itself,
//! one that is half rotated would break those. They get a copy in memory instead, so a change goes through a reload.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Snapshot(Arc<Contents>);

struct Contents {
    bytes: Vec<u8>,
    /// Made when a client first needs it, since most snapshots are only compared.
    copy: OnceLock<Option<File>>,
}

impl Snapshot {
    pub fn of(bytes: Vec<u8>) -> Self {
        Snapshot(Arc::new(Contents { bytes, copy: OnceLock::new() }))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Where this process can open it. `None` on a system that has no files in memory.
    pub(super) fn path(&self) -> Option<String> {
        let copy = self.0.copy.get_or_init(|| in_memory(&self.0.bytes)).as_ref()?;
        Some(format!("/proc/self/fd/{}", copy.as_raw_fd())).filter(|path| std::fs::metadata(path).is_ok())
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.0.bytes == other.0.bytes
    }
}

impl Eq for Snapshot {}

#[cfg(target_os = "linux")]
fn in_memory(bytes: &[u8]) -> Option<File> {
    let mut file = File::from(rustix::fs::memfd_create("snapshot", rustix::fs::MemfdFlags::CLOEXEC).ok()?);
    std::io::Write::write_all(&mut file, bytes).ok().map(|()| file)
}

#[cfg(not(target_os = "linux"))]
fn in_memory(_: &[u8]) -> Option<File> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn each_client_reads_it_from_the_start() {
        let snapshot = super::Snapshot::of(b"key".to_vec());
        assert_eq!([(); 2].map(|()| std::fs::read(snapshot.path().unwrap()).unwrap()), [b"key"; 2]);
    }
}
