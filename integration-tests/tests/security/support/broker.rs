//! The broker. Jobs, loads and audits use its plain listener, on which everybody is a super user. Whoever logs in on
//! another may do only what a test grants.

use std::net::{SocketAddr, TcpListener};
use std::sync::LazyLock;

use integration_tests::{Job, Rig, eventually, kafka};
use laneswitch::testing::{Broker, Cluster, Connection, Release, Stop};
use serde_json::json;

use super::certificates::Identity;
use super::{Vault, secret, set_properties};

/// Each has an account for PLAIN. Those after the first two have one for SCRAM as well, by these mechanisms.
const USERS: [(&str, Option<&str>); 5] = [
    ("plain-1", None),
    ("plain-2", None),
    ("scram-1", Some("SCRAM-SHA-256")),
    ("scram-2", Some("SCRAM-SHA-512")),
    ("discreet", Some("SCRAM-SHA-512")),
];

pub struct Kafka {
    pub authority: Identity,
    /// It identifies only the broker, so its clients are super users too.
    pub tls: SocketAddr,
    pub mutual_tls: SocketAddr,
    /// Over TLS, with every mechanism.
    pub sasl: SocketAddr,
    passwords: [String; USERS.len()],
    _broker: Broker,
}

/// It is never dropped. The broker ends by itself when this process does.
pub static KAFKA: LazyLock<Kafka> = LazyLock::new(Kafka::start);

/// A rig whose replicas use the plain listener.
pub fn rig(partitions: i32, blue: Job, green: Job) -> Rig {
    LazyLock::force(&KAFKA);
    Rig::new(partitions, blue, green)
}

impl Kafka {
    fn start() -> Self {
        let ports = [(); 5].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = ports.each_ref().map(|port| port.local_addr().unwrap());
        let (authority, passwords, stop) = (Identity::authority(), USERS.map(|_| secret()), Stop::default());
        let scram = USERS.iter().zip(&passwords).filter_map(|((name, mechanism), password)| {
            Some(format!("--add-scram={}=[name={name},password={password}]", (*mechanism)?))
        });
        let scram: Vec<_> = scram.collect();
        let options: Vec<_> = scram.iter().map(String::as_str).collect();
        let mut broker =
            Broker::format(Release::DEMO, &properties(addresses, &authority, &passwords), &options, &stop).unwrap();
        drop(ports);
        broker.launch().unwrap();
        let [plain, _, tls, mutual_tls, sasl] = addresses;
        broker.await_listening(plain, &stop).unwrap();
        kafka::adopt(&Connection::to(&plain.to_string()));
        // Java's first handshake can take longer than a command waits.
        let mut first = Connection::to(&tls.to_string());
        first.properties.insert("security.protocol".into(), "SSL".into());
        first.properties.insert("ssl.ca.pem".into(), authority.certificate_pem());
        eventually(|| Cluster::connect(&first).map_err(|error| error.to_string()));
        Kafka { authority, tls, mutual_tls, sasl, passwords, _broker: broker }
    }

    pub fn password(&self, user: &str) -> &str {
        &self.passwords[USERS.iter().position(|&(name, _)| name == user).unwrap()]
    }

    /// Points a rig's replicas at a listener, and has them trust the vault's `ca.pem`.
    pub fn aim(&self, rig: &mut Rig, listener: SocketAddr, vault: &Vault) {
        rig.file["kafka"]["brokers"] = json!(listener.to_string());
        let protocol = if listener == self.sasl { "SASL_SSL" } else { "SSL" };
        let authorities = vault.put("ca.pem", self.authority.certificate_pem());
        set_properties(rig, json!({ "security.protocol": protocol, "ssl.ca.location": authorities }));
    }

    /// The same for mutual TLS, with the vault's `client.pem` and `client.key`. Gives the principal.
    pub fn certify(&self, rig: &mut Rig, vault: &Vault) -> String {
        self.aim(rig, self.mutual_tls, vault);
        let client = self.authority.issue(&rig.name);
        let (certificate, key) =
            (vault.put("client.pem", client.certificate_pem()), vault.put("client.key", client.key_pem()));
        set_properties(rig, json!({ "ssl.certificate.location": certificate, "ssl.key.location": key }));
        format!("User:CN={}", rig.name)
    }
}

fn properties(
    [plain, controller, tls, mutual_tls, sasl]: [SocketAddr; 5],
    authority: &Identity,
    passwords: &[String],
) -> String {
    let own = authority.issue("broker");
    let [key, chain, trusted] =
        [own.key_pem(), own.certificate_pem(), authority.certificate_pem()].map(|pem| pem.replace('\n', r"\n"));
    let accounts: String =
        USERS.iter().zip(passwords).map(|((name, _), password)| format!(r#" user_{name}="{password}""#)).collect();
    let (prefix, modules) = ("listener.name.sasl", "org.apache.kafka.common.security");
    format!(
        r#"process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@{controller}
        controller.listener.names=CONTROLLER
        inter.broker.listener.name=OPEN
        listeners=OPEN://{plain},CONTROLLER://{controller},TLS://{tls},MUTUAL://{mutual_tls},SASL://{sasl}
        listener.security.protocol.map=OPEN:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL
        num.network.threads=2
        ssl.keystore.type=PEM
        ssl.keystore.key={key}
        ssl.keystore.certificate.chain={chain}
        ssl.truststore.type=PEM
        ssl.truststore.certificates={trusted}
        listener.name.mutual.ssl.client.auth=required
        {prefix}.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
        {prefix}.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required{accounts};
        {prefix}.scram-sha-256.sasl.jaas.config={modules}.scram.ScramLoginModule required;
        {prefix}.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;
        {prefix}.oauthbearer.sasl.jaas.config={modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
        {prefix}.oauthbearer.connections.max.reauth.ms=3600000
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        super.users=User:ANONYMOUS
        log.dirs=data
        auto.create.topics.enable=false
        group.initial.rebalance.delay.ms=0
        offsets.topic.num.partitions=2
        offsets.topic.replication.factor=1
        transaction.state.log.num.partitions=2
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
        "#
    )
}
