//! Each way to log in to Kafka, under load, with its secret first spoilt and then rotated (invariants 1 and 2).

use std::time::{Duration, SystemTime};

use integration_tests::{Replica, Rig, plain, stamped, until};
use serde_json::json;

use crate::support::broker::{self, KAFKA};
use crate::support::certificates::Identity;
use crate::support::issuer::Issuer;
use crate::support::{Vault, apply, grants, secret, set_properties};

/// Requires that the change is refused for this cause, and that a switch, which makes new clients, still works.
#[track_caller]
fn survive(rig: &mut Rig, cause: &[&str]) {
    rig.run("check").expect(1, cause);
    cause.iter().for_each(|phrase| rig.await_problem(phrase));
    rig.switch(json!({ "to": "green" }));
    rig.await_results_of("green");
}

/// Shuts out the principal that was in use, so that only a replica that has really changed can go on.
#[track_caller]
fn finish_without(rig: &mut Rig, former: Option<&str>) {
    former.iter().for_each(|principal| grants::deny(principal, &grants::needed(rig)));
    rig.switch(json!({ "to": "blue" }));
    rig.require_clean(2);
}

#[test]
fn tls_outlives_an_authority_that_is_wrong_and_takes_a_new_bundle() {
    let (mut rig, vault) = (broker::rig(2, plain(), stamped()), Vault::new());
    KAFKA.aim(&mut rig, KAFKA.tls, &vault);
    rig.start(1);
    let next = Identity::authority().certificate_pem();
    vault.put("ca.pem", &next);
    survive(&mut rig, &["certificate verify failed", "ssl.ca.location"]);
    apply(&mut rig, |_| drop(vault.put("ca.pem", next + &KAFKA.authority.certificate_pem())));
    finish_without(&mut rig, None);
}

#[test]
fn mutual_tls_outlives_a_certificate_that_comes_before_its_key_and_its_acls() {
    let (mut rig, vault) = (broker::rig(2, plain(), stamped()), Vault::new());
    let (first, name) = (KAFKA.certify(&mut rig, &vault), rig.named("next"));
    let (all, second) = (grants::needed(&rig), format!("User:CN={name}"));
    let (source, others): (Vec<_>, Vec<_>) = all.iter().cloned().partition(|acl| acl.name == rig.named("source"));
    grants::allow(&first, &all);
    grants::allow(&second, &others);
    rig.start(1);
    let next = KAFKA.authority.issue(&name);
    vault.put("client.pem", next.certificate_pem());
    survive(&mut rig, &["ssl.key.location failed", "key values mismatch"]);
    vault.put("client.key", next.key_pem());
    rig.await_problem("has refused its changed configuration file: cannot look up topic");
    rig.await_results_of("green");
    apply(&mut rig, |_| grants::allow(&second, &source));
    finish_without(&mut rig, Some(&first));
}

#[test]
fn a_replica_whose_keystore_is_not_trusted_says_so_and_starts_once_it_is_replaced() {
    let (mut rig, vault, password) = (broker::rig(1, plain(), plain()), Vault::new(), secret());
    KAFKA.aim(&mut rig, KAFKA.mutual_tls, &vault);
    let keystore = vault.put("client.p12", Identity::authority().issue(&rig.name).keystore(&password));
    set_properties(&mut rig, json!({ "ssl.keystore.location": keystore, "ssl.keystore.password": password }));
    grants::allow(&format!("User:CN={}", rig.name), &grants::needed(&rig));
    let replica = Replica::start(&rig.save());
    until("it does not say why", || replica.get("/readyz").body.to_string().contains("wants a certificate"));
    replica.get("/readyz").expect_problem(503, "cannot reach Kafka");
    vault.put("client.p12", KAFKA.authority.issue(&rig.name).keystore(&password));
    until("it does not start", || replica.get("/readyz").status == 200);
}

/// Each account is a mechanism and a user. The password is the last to change.
fn rotate_account([(mechanism, user), (next_mechanism, next_user)]: [(&str, &str); 2]) {
    let (mut rig, vault) = (broker::rig(2, plain(), stamped()), Vault::new());
    KAFKA.aim(&mut rig, KAFKA.sasl, &vault);
    let account = json!({
        "sasl.mechanism": vault.refer("mechanism", mechanism),
        "sasl.username": vault.refer("user", user),
        "sasl.password": vault.refer("password", KAFKA.password(user)),
    });
    set_properties(&mut rig, account);
    for user in [user, next_user] {
        grants::allow(&format!("User:{user}"), &grants::needed(&rig));
    }
    rig.start(1);
    vault.put("mechanism", next_mechanism);
    vault.put("user", next_user);
    survive(&mut rig, &["Authentication failed", "Check sasl.mechanism and the credentials"]);
    apply(&mut rig, |_| drop(vault.put("password", KAFKA.password(next_user))));
    assert_eq!(rig.replicas[0].metric("laneswitch_reloads_total", &["refused"]), 1.0);
    finish_without(&mut rig, Some(&format!("User:{user}")));
}

#[test]
fn plain_outlives_a_user_that_comes_before_its_password() {
    rotate_account([("PLAIN", "plain-1"), ("PLAIN", "plain-2")]);
}

#[test]
fn scram_outlives_a_user_that_comes_before_its_password() {
    rotate_account([("SCRAM-SHA-256", "scram-1"), ("SCRAM-SHA-512", "scram-2")]);
}

#[test]
fn oauth_outlives_its_tokens_and_a_secret_that_the_issuer_does_not_know_yet() {
    let (mut rig, vault, first, next) = (broker::rig(2, plain(), stamped()), Vault::new(), secret(), secret());
    let issuer = Issuer::start(&rig.name, &first, Duration::from_secs(10));
    KAFKA.aim(&mut rig, KAFKA.sasl, &vault);
    set_properties(&mut rig, issuer.properties(&vault));
    grants::allow(&format!("User:{}", rig.name), &grants::needed(&rig));
    rig.start(1);
    // The broker hangs up on a client whose token has expired, so each kind must have had the next, polled or not.
    let expiry = issuer.issued().last().unwrap().expires;
    vault.put("client-secret", &next);
    rig.await_problem("invalid_client");
    until("the first token has not expired", || SystemTime::now() > expiry);
    survive(&mut rig, &["invalid_client", "Check the sasl.oauthbearer"]);
    assert_eq!(rig.replicas[0].metric("laneswitch_failures_total", &[]), 0.0);
    assert!(issuer.issued().len() < 8, "the clients do not share their tokens");
    apply(&mut rig, |_| issuer.accept_only(&[&first, &next]));
    issuer.accept_only(&[&next]);
    finish_without(&mut rig, None);
}

#[test]
fn oauth_says_when_a_token_cannot_be_renewed_and_goes_on_once_it_can() {
    let (mut rig, vault, own) = (broker::rig(1, plain(), plain()), Vault::new(), secret());
    let issuer = Issuer::start(&rig.name, &own, Duration::from_secs(4));
    KAFKA.aim(&mut rig, KAFKA.sasl, &vault);
    set_properties(&mut rig, issuer.properties(&vault));
    grants::allow(&format!("User:{}", rig.name), &grants::needed(&rig));
    rig.start(1);
    issuer.accept_only(&[]);
    until("it does not say why", || rig.replicas[0].log().contains("cannot renew the OAuth token"));
    until("the broker still takes the token", || rig.replicas[0].get("/readyz").status == 503);
    issuer.accept_only(&[&own]);
    rig.require_clean(0);

    vault.put("issuer.pem", Identity::authority().certificate_pem());
    rig.run("check").expect(1, &["certificate verify failed", "https.ca.location for a private authority"]);
}
