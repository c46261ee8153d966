//! How to reach the cluster, and the settings that every client starts from.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::{ClientConfig, ClientContext};

use crate::sync::lock;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Connection {
    pub brokers: String,
    /// The user's own, which may hold secrets. That is why this type has no `Debug`.
    pub properties: BTreeMap<String, String>,
}

const DEFAULTS: [(&str, &str); 6] = [
    ("client.id", "laneswitch"),
    // The usual 100 ms would be paid by most transactions that follow another closely.
    ("retry.backoff.ms", "2"),
    ("retry.backoff.max.ms", "250"),
    ("reconnect.backoff.max.ms", "1000"),
    ("topic.metadata.refresh.interval.ms", "10000"),
    ("log.connection.close", "false"),
];

impl Connection {
    pub fn to(brokers: &str) -> Self {
        Connection { brokers: brokers.into(), properties: BTreeMap::new() }
    }

    /// The user's properties override `tuning`, and nothing overrides `required`.
    pub(super) fn config(&self, tuning: &[(&str, &str)], required: &[(&str, &str)]) -> ClientConfig {
        let mut config = ClientConfig::new();
        // The bundled OpenSSL does not know where this system keeps its certificates.
        if !self.properties.keys().any(|key| key.starts_with("ssl.ca.")) {
            config.set("ssl.ca.location", "probe");
        }
        let users = self.properties.iter().map(|(key, value)| (super::properties::canonical(key), value.as_str()));
        for (key, value) in DEFAULTS.iter().chain(tuning).copied().chain(users).chain(required.iter().copied()) {
            config.set(key, value);
        }
        config.set("bootstrap.servers", &self.brokers).set("allow.auto.create.topics", "false");
        let debugging = self.properties.contains_key("debug");
        config.set_log_level(if debugging { RDKafkaLogLevel::Debug } else { RDKafkaLogLevel::Error });
        config
    }
}

/// Takes a client's log. A failure matters when an operation fails, so it is kept for that message rather than logged
/// by every client on every retry.
#[derive(Clone, Default)]
pub(super) struct Log {
    last_failure: Arc<Mutex<Option<String>>>,
}

impl Log {
    pub(super) fn last_failure(&self) -> Option<String> {
        lock(&self.last_failure).clone()
    }
}

impl ClientContext for Log {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(target: "librdkafka", facility, "{message}");
    }

    fn error(&self, error: rdkafka::error::KafkaError, reason: &str) {
        tracing::debug!(target: "librdkafka", %error, "{reason}");
        if error.rdkafka_error_code() != Some(rdkafka::types::RDKafkaErrorCode::AllBrokersDown) {
            *lock(&self.last_failure) = Some(reason.into());
        }
    }
}

impl ConsumerContext for Log {}
