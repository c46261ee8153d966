//! Which librdkafka properties a user may set.

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

use super::oauth;

/// Properties that a guarantee rests on: the name, the values that do no harm, and the reason.
const RESERVED: [(&str, &[&str], &str); 21] = [
    ("bootstrap.servers", &[], "use kafka.brokers"),
    ("group.id", &[], "groups are named after kafka.prefix and the pipeline"),
    ("group.instance.id", &[], "replicas with one identity would fence each other"),
    ("group.protocol", &["classic"], "partitions are handed over under the classic protocol"),
    ("group.protocol.type", &["consumer"], "partitions are handed over under the consumer protocol"),
    ("group.remote.assignor", &[], "partitions are handed over under the classic protocol"),
    ("partition.assignment.strategy", &[], "a hand-over relies on every partition being revoked first"),
    ("transactional.id", &[], "each role of each replica needs an id of its own"),
    ("enable.idempotence", &["true"], "a retry could repeat or reorder records"),
    ("enable.gapless.guarantee", &[], "the pipeline's `delivery` decides it"),
    ("acks", &["all", "-1"], "a record could be lost with its leader"),
    ("retries", &[], "a write is retried until its transaction times out"),
    ("max.in.flight", &["1", "2", "3", "4", "5"], "more than 5 could reorder records"),
    ("queuing.strategy", &["fifo"], "records would be reordered"),
    ("delivery.report.only.error", &["false"], "a fence needs the offset of each write"),
    ("isolation.level", &["read_committed"], "aborted records would be passed on"),
    ("enable.auto.commit", &["false"], "offsets could be committed ahead of their records"),
    ("enable.auto.offset.store", &["false"], "offsets could be committed ahead of their records"),
    ("auto.offset.reset", &["error"], "records could be skipped silently; `start_from` sets the first position"),
    ("enable.partition.eof", &["true"], "a drain must see where a partition ends"),
    ("allow.auto.create.topics", &["false"], "topics would get the wrong settings; use kafka.topics"),
];

const ALIASES: [(&str, &str); 12] = [
    ("metadata.broker.list", "bootstrap.servers"),
    ("request.required.acks", "acks"),
    ("message.send.max.retries", "retries"),
    ("max.in.flight.requests.per.connection", "max.in.flight"),
    ("auto.commit.enable", "enable.auto.commit"),
    ("queue.buffering.max.ms", "linger.ms"),
    ("delivery.timeout.ms", "message.timeout.ms"),
    ("fetch.message.max.bytes", "max.partition.fetch.bytes"),
    ("compression.codec", "compression.type"),
    ("sasl.mechanisms", "sasl.mechanism"),
    ("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"),
    ("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"),
];

/// Those that name a file which a client needs in order to start.
const FILES: [&str; 6] = [
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.key.location",
    "ssl.keystore.location",
    "ssl.crl.location",
    "https.ca.location",
];

/// One name for each property, so that an alias can neither slip past a refusal nor tie with a default.
pub(super) fn canonical(key: &str) -> &str {
    let key = if key.starts_with("topic.metadata.") || key == "topic.blacklist" {
        key
    } else {
        key.trim_start_matches("topic.")
    };
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| name)
}

/// Whether a property's value is the path of a file that holds a certificate, a key or the like.
pub fn names_file(key: &str, value: &str) -> bool {
    let folder = || key == "ssl.ca.location" && std::path::Path::new(value).is_dir();
    FILES.contains(&key) && !["", "probe"].contains(&value) && !folder()
}

/// Why a property cannot be used. It never repeats the value, which may be a secret.
pub fn objection(key: &str, value: &str) -> Option<String> {
    let name = canonical(key);
    if let Some((_, harmless, why)) = RESERVED.iter().find(|(reserved, ..)| *reserved == name) {
        return (!harmless.iter().any(|fine| fine.eq_ignore_ascii_case(value)))
            .then(|| format!("is refused: {why}. Remove it"));
    }
    if name.starts_with("test.mock.") {
        return Some("is refused: the mock cluster keeps no guarantee. Remove it".into());
    }
    if oauth::PROPERTIES.contains(&name) {
        return None;
    }
    match ClientConfig::new().set(name, value).create_native_config() {
        Ok(_) => None,
        Err(KafkaError::ClientConfig(rdkafka::types::RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
            Some("is not a librdkafka property. Check its name in librdkafka's CONFIGURATION.md".into())
        }
        Err(KafkaError::ClientConfig(_, why, ..)) if why.contains("libcurl") => {
            Some("is not supported: OAuth tokens are fetched only by client credentials. Remove it".into())
        }
        Err(KafkaError::ClientConfig(_, why, ..)) if !why.contains(value) => Some(format!("is not accepted: {why}")),
        Err(_) => Some("has a value that librdkafka does not accept. See its CONFIGURATION.md".into()),
    }
}
