//! No secret reaches a log, a metric, a reply, a command's output or the control topic, however much is logged.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use integration_tests::event_time::at;
use integration_tests::registry::{MockRegistry, WindowSchema};
use integration_tests::{Message, Replica, Rig, binary, kafka, until, windowed};
use serde_json::json;

use crate::https::serve_with;
use crate::support::broker::{self, KAFKA};
use crate::support::certificates::Identity;
use crate::support::issuer::Issuer;
use crate::support::{Vault, apply, ask, grants, secret, set_properties};

const TRACE: (&str, &str) = ("LANESWITCH_LOG", "trace");

#[derive(Default)]
struct Watch {
    /// Each with what it is.
    secrets: Vec<(&'static str, String)>,
    said: String,
}

impl Watch {
    fn note(&mut self, what: &'static str, secret: &str) -> String {
        self.secrets.push((what, secret.into()));
        secret.into()
    }

    fn invent(&mut self, what: &'static str) -> String {
        self.note(what, &secret())
    }

    /// As HTTP's basic authentication sends it, from where the name ends.
    fn note_basic(&mut self, what: &'static str, name: &str, password: &str) {
        self.note(what, &BASE64_STANDARD.encode(format!("{name}:{password}"))[(name.len() + 1).div_ceil(3) * 4..]);
    }

    fn note_key(&mut self, what: &'static str, identity: &Identity) {
        // The first line is mostly the same for all keys.
        self.note(what, identity.key_pem().lines().nth(2).unwrap());
    }

    /// Gathers all that can be asked for. `check` must end with this code and phrase.
    fn listen(&mut self, rig: &Rig, code: i32, phrase: &str) {
        let run = |command| binary::run(binary::command().args([command, "--config"]).arg(rig.save()).envs([TRACE]));
        self.said += &format!("{:?}{:?}", run("check").expect(code, &[phrase]), run("acls"));
        if code != 0 {
            rig.await_problem(phrase);
        }
        for path in ["/readyz", "/metrics", "/v1/pipelines", &rig.path("/switches")] {
            self.said += &format!("{:?}", rig.replicas[0].get(path));
        }
    }

    /// A dump of bytes breaks its lines after sixteen, so one of the first two eights is whole in it.
    fn leaks(&self) -> Vec<String> {
        let found = |piece: &str| self.said.find(piece).map(|at| self.said[at..].chars().take(80).collect::<String>());
        let leak =
            |(what, secret): &(_, String)| Some(format!("{what}: {}", found(&secret[..8]).or(found(&secret[8..16]))?));
        self.secrets.iter().filter_map(leak).collect()
    }
}

#[test]
fn no_secret_is_shown_when_logins_succeed_or_when_they_fail() {
    let (mut rig, vault) = (broker::rig(1, windowed(1000, 1000), windowed(1000, 1000)), Vault::new());
    let (mut watch, registry, authority) = (Watch::default(), MockRegistry::start(), Identity::authority());
    let (client, server) = (KAFKA.authority.issue("client"), authority.issue("api"));
    let (token, key_password) = (watch.invent("the API token"), watch.invent("the key's password"));
    watch.note_key("the client's key", &client);
    watch.note_key("the API's key", &server);
    watch.note("the registry's login", &BASE64_STANDARD.encode("user:secret"));
    KAFKA.aim(&mut rig, KAFKA.sasl, &vault);
    let login = json!({
        "debug": "all",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.username": "discreet",
        "sasl.password": watch.note("the SASL password", KAFKA.password("discreet")),
        // Tools often put a key and its certificate in one file.
        "ssl.certificate.pem": client.key_pem() + &client.certificate_pem(),
        "ssl.key.location": vault.put("client.key", client.encrypted_key_pem(&key_password)),
        "ssl.key.password": key_password,
    });
    set_properties(&mut rig, login.clone());
    serve_with(&mut rig, &vault, &server.certificate_pem(), &server.key_pem());
    rig.file["http"]["tokens"] = json!([{ "name": "ci", "token": token, "role": "operator" }]);
    rig.file["schema_registry"] = json!({ "url": registry.url(), "username": "user", "password": "secret" });
    grants::allow("User:discreet", &grants::needed(&rig));
    let mut replica = Replica::start_with(&rig.save(), &[TRACE]);
    (replica.token, replica.authority) = (Some(token.clone()), Some(authority.certificate_pem()));
    until("the replica is not ready", || replica.get("/readyz").status == 200);
    rig.replicas.push(replica);

    let emit = |rig: &Rig, schema: WindowSchema| {
        let value = schema.value(registry.register(schema.text()), 0, at(1000), 1, "blue");
        kafka::write(&rig.named("blue.out"), [Message { value: Some(value), ..Message::default() }]);
    };
    emit(&rig, WindowSchema::V1);
    kafka::await_records(&rig.named("sink"), 1);
    watch.listen(&rig, 0, "fits the cluster");
    let trusted = vault.put("api-ca.pem", authority.certificate_pem());
    for (token, code) in [(token.clone(), 0), (watch.invent("a wrong API token"), 1), (format!("{token}\u{7}"), 1)] {
        let environment = [TRACE, ("LANESWITCH_TOKEN", &token), ("LANESWITCH_CA_FILE", &trusted)];
        watch.said += &format!("{:?}", ask(&rig, &["status"], &environment).expect(code, &[]));
        watch.said += &format!("{:?}", ask(&rig, &["status", "--help"], &environment).expect(0, &[]));
    }

    set_properties(&mut rig, json!({ "ssl.key.password": watch.invent("a wrong password for the key") }));
    watch.listen(&rig, 1, "ssl.key.location failed");
    set_properties(&mut rig, login);
    set_properties(
        &mut rig,
        json!({ "sasl.mechanism": "PLAIN", "sasl.password": watch.invent("a wrong SASL password") }),
    );
    watch.listen(&rig, 1, "Authentication failed");
    apply(&mut rig, |rig| set_properties(rig, json!({ "sasl.password": KAFKA.password("discreet") })));

    let (right, wrong) = (watch.invent("the OAuth secret"), watch.invent("a wrong OAuth secret"));
    for secret in [&right, &wrong] {
        watch.note_basic("an OAuth login", "discreet", secret);
    }
    let issuer = Issuer::start("discreet", &right, Duration::from_secs(600));
    apply(&mut rig, |rig| set_properties(rig, issuer.properties(&vault)));
    rig.abort(&rig.request(json!({ "to": "green", "warmup": "1h" })));
    vault.put("client-secret", &wrong);
    watch.listen(&rig, 1, "invalid_client");

    vault.put("client-secret", &right);
    let bearer = watch.invent("a wrong registry token");
    apply(&mut rig, |rig| rig.file["schema_registry"] = json!({ "url": registry.url(), "token": bearer }));
    emit(&rig, WindowSchema::V2);
    watch.listen(&rig, 2, "the schema registry at");

    rig.file["http"]["tls"]["key_file"] = json!(server.key_pem());
    rig.file["http"]["tokens"] = json!([token, { format!("token:{token}"): null }]);
    watch.listen(&rig, 2, "must be the path of a file");

    let log = rig.replicas.remove(0).log();
    let signs = ["TRACE", "SASL SCRAM client", "SASL PLAIN", "OAUTHBEARER client", "Resolved"];
    assert_eq!(signs.map(|sign| log.contains(sign)), [true; 5], "the log is not as full as it can be");
    watch.said += &log;
    for record in kafka::read(&rig.named("control")) {
        watch.said += &String::from_utf8_lossy(&record.value.unwrap_or_default());
    }
    // Its random part.
    watch.note("an OAuth token", &issuer.issued()[0].claims[40..]);
    assert_eq!(watch.leaks(), [""; 0]);
}
