//! Notices a connection that breaks during a commit.
//!
//! librdkafka then sends its request again, and goes on in the same producer epoch. The first copy may still be on its
//! way, and the broker would take it for part of a later transaction: it could commit records without their offsets.
//! Only a new epoch makes it harmless.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;

use super::{CALL_TIMEOUT, KafkaError};

#[derive(Default)]
pub struct Disconnections {
    seen: AtomicBool,
    /// Whether the client writes its debugging log only for this.
    unasked: bool,
}

impl Disconnections {
    /// Only librdkafka's debugging log tells of every disconnection. This part has a few lines for each transaction.
    pub fn watch(config: &mut ClientConfig) -> Self {
        let asked = config.get("debug").map(|parts| format!("broker,{parts}"));
        config.set("debug", asked.as_deref().unwrap_or("broker")).set_log_level(RDKafkaLogLevel::Debug);
        Disconnections { seen: AtomicBool::new(false), unasked: asked.is_none() }
    }

    /// Says whether the line is meant for the user too.
    pub fn handle_log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) -> bool {
        // A connection that never came up has carried no request, and one that the client retires is not used again.
        if facility == "FAIL" && message.contains(" in state UP") && !message.contains("(_DESTROY") {
            self.seen.store(true, Ordering::SeqCst);
        }
        !self.unasked || level as i32 <= RDKafkaLogLevel::Error as i32
    }

    pub fn forget(&self) {
        self.seen.store(false, Ordering::SeqCst);
    }

    /// `unserved` says whether the client still holds lines of its log.
    pub fn require_none(&self, unserved: impl Fn() -> bool) -> Result<(), KafkaError> {
        let began = Instant::now();
        while unserved() {
            if began.elapsed() > CALL_TIMEOUT {
                return Err(KafkaError::failed("go on with this producer", "its log cannot be read to the end"));
            }
            std::thread::sleep(Duration::from_micros(50));
        }
        if self.seen.load(Ordering::SeqCst) {
            return Err(KafkaError::failed("go on with this producer", "a connection broke during its last commit"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_connection_that_was_in_use_counts() {
        let counts = |message| {
            let disconnections = Disconnections::default();
            disconnections.handle_log(RDKafkaLogLevel::Debug, "FAIL", message);
            disconnections.require_none(|| false).is_err()
        };
        assert!(counts("Disconnected: connection closed by peer (after 912ms in state UP) (_TRANSPORT)"));
        assert!(counts("1 request(s) timed out: disconnect (after 10012ms in state UP) (_TIMED_OUT)"));
        assert!(!counts("Connect failed: Connection refused (after 0ms in state CONNECT) (_TRANSPORT)"));
        assert!(!counts("Decommissioning this broker (after 3ms in state UP) (_DESTROY_BROKER)"));
    }
}
