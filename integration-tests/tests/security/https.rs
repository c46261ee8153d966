//! TLS for the API.

use integration_tests::{Rig, plain, until};
use serde_json::json;

use crate::support::certificates::Identity;
use crate::support::{Vault, add_replica, ask, broker};

pub fn serve_with(rig: &mut Rig, vault: &Vault, chain: &str, key: &str) {
    let (chain, key) = (vault.put("api.pem", chain), vault.put("api.key", key));
    rig.file["http"]["tls"] = json!({ "certificate_file": chain, "key_file": key });
}

#[test]
fn commands_trust_a_private_authority_only_when_told_to() {
    let (mut rig, vault, root) = (broker::rig(1, plain(), plain()), Vault::new(), Identity::authority());
    let issuer = root.intermediate();
    let own = issuer.issue("api");
    serve_with(&mut rig, &vault, &(own.certificate_pem() + &issuer.certificate_pem()), &own.key_pem());
    add_replica(&mut rig, None, Some(&root.certificate_pem()));
    rig.start(0);
    let stranger = Identity::authority().certificate_pem();
    let (bundle, wrong) =
        (vault.put("ca.pem", stranger.clone() + &root.certificate_pem()), vault.put("wrong.pem", stranger));
    ask(&rig, &["status"], &[]).expect(1, &["certificate verify failed", "--ca-file"]);
    ask(&rig, &["status", "--ca-file", &wrong], &[]).expect(1, &["certificate verify failed"]);
    ask(&rig, &["status", "--ca-file", &vault.put("empty.pem", "")], &[])
        .expect(2, &["does not hold PEM certificates"]);
    ask(&rig, &["status", "--url", &rig.replicas[0].url.replace("https", "http")], &[]).expect(1, &["with https://"]);
    ask(&rig, &["switch", &rig.name, "green"], &[("LANESWITCH_CA_FILE", &bundle)]).expect(0, &["completed"]);
    rig.require_clean(1);
}

#[test]
fn a_new_certificate_is_served_once_its_key_has_come_too_and_tls_never_goes_by_a_reload() {
    let (mut rig, vault) = (broker::rig(1, plain(), plain()), Vault::new());
    let (old, new) = (Identity::authority(), Identity::authority());
    let (first, second) = (old.issue("api"), new.issue("api"));
    serve_with(&mut rig, &vault, &first.certificate_pem(), &first.key_pem());
    add_replica(&mut rig, None, Some(&old.certificate_pem()));
    vault.put("api.pem", &second.certificate_pem()[..200]);
    rig.await_problem("http.tls.certificate_file: names a file that does not hold whole PEM certificates");
    vault.put("api.pem", second.certificate_pem());
    rig.await_problem("http.tls.key_file: cannot be used with `certificate_file`: key values mismatch");
    vault.put("api.key", second.encrypted_key_pem("password"));
    rig.await_problem("does not hold an unencrypted PEM private key");
    vault.put("api.key", second.key_pem());
    let trusted = vault.put("ca.pem", new.certificate_pem());
    until("the old certificate is still served", || ask(&rig, &["status", "--ca-file", &trusted], &[]).code == Some(0));

    rig.replicas[0].authority = Some(new.certificate_pem());
    rig.file["http"].as_object_mut().unwrap().remove("tls");
    rig.save();
    rig.await_problem("http.tls: changes only with a restart");
}
