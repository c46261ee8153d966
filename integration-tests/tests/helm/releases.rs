//! What installs and upgrades leave in the API server.

use std::fs;

use integration_tests::binary::run;
use integration_tests::tools;
use serde_json::{Value, json};

use crate::certificates::Identity;
use crate::cluster::{CHART, MINIMAL, Namespace, PRODUCTION, examples, items, selects, text};
use crate::kubelet::Pod;

const DEPLOYMENT: &str = "deployment/laneswitch";

/// What the examples expect of their users, and of Strimzi.
fn put_secrets(namespace: &Namespace) {
    let authority = Identity::authority();
    let identity = authority.issue("laneswitch");
    let [ca, certificate, key] = [&authority.certificate_pem(), &identity.certificate_pem(), &identity.key_pem()];
    namespace.put_secret("events-cluster-ca-cert", &[("ca.crt", ca)]);
    namespace.put_secret("laneswitch", &[("password", "a password"), ("user.crt", certificate), ("user.key", key)]);
    namespace.put_secret("laneswitch-tls", &[("ca.crt", ca), ("tls.crt", certificate), ("tls.key", key)]);
    namespace.put_secret("api-tokens", &[("admin", "first"), ("ci", "second"), ("on-call", "third")]);
    namespace.put_secret("registry-login", &[("REGISTRY_TOKEN", "fourth")]);
}

fn config_of(namespace: &Namespace) -> String {
    text(&namespace.get("configmap/laneswitch")["data"]["laneswitch.yaml"]).into()
}

#[test]
fn every_example_installs_and_upgrades_with_restricted_pods_and_a_valid_file() {
    let namespace = Namespace::new();
    put_secrets(&namespace);
    for example in examples() {
        namespace.deploy(&example, &json!({})).expect(0, &["REVISION: 1"]);
        namespace.deploy(&example, &json!({ "podLabels": { "round": "2" } })).expect(0, &["REVISION: 2"]);
        let deployments = namespace.all("deployments");
        assert_eq!(deployments.len(), usize::from(!example.contains("sidecar")), "{example}");
        for template in deployments.iter().map(|deployment| &deployment["spec"]["template"]) {
            namespace.admit(template);
            assert_eq!(template["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"], true);
            Pod::new(&namespace, template).check_offline().expect(0, &["is valid", "orders: from orders"]);
        }
        let config = config_of(&namespace);
        let open = example.contains("insecure");
        assert_eq!((config.contains("insecure: true"), config.contains("tokens:")), (open, !open), "{config}");
        namespace.helm(&["uninstall", "laneswitch"]).expect(0, &[]);
    }
}

#[test]
fn a_generated_token_survives_upgrades_until_it_is_deleted() {
    let namespace = Namespace::new();
    let token = |name| namespace.secret("laneswitch-tokens", name);
    let notes = namespace.deploy(MINIMAL, &json!({})).stdout;
    let first = token("admin");
    assert!(first.len() >= 32 && !notes.contains(&first) && !config_of(&namespace).contains(&first));

    let advice = notes.lines().find(|line| line.contains("get secret")).unwrap();
    let (command, template) = advice.split_once(" go-template=").unwrap();
    let mut args: Vec<_> = command.split_whitespace().skip(1).collect();
    let output = format!("go-template={}", template.trim_matches('\''));
    args.push(&output);
    assert_eq!(namespace.kubectl(&args), first, "the notes' command should print the token");

    let both =
        json!({ "api": { "tokens": [{ "name": "admin", "role": "operator" }, { "name": "b", "role": "viewer" }] } });
    namespace.deploy(MINIMAL, &both);
    let second = token("b");
    assert!(token("admin") == first && second != first);

    namespace.kubectl(&["patch", "secret/laneswitch-tokens", "--patch", r#"{"data": {"admin": null}}"#]);
    namespace.deploy(MINIMAL, &both);
    assert!(token("admin") != first && token("b") == second);
}

#[test]
fn only_what_a_reload_refuses_replaces_the_pods() {
    let namespace = Namespace::new();
    namespace.deploy(MINIMAL, &json!({}));
    let (template, config) = (namespace.template(DEPLOYMENT), config_of(&namespace));

    let sales = json!({ "source": "a", "sink": "b", "initial_lane": "c", "lanes": { "c": { "group": "d" } } });
    let reloadable = json!({
        "api": { "tokens": [{ "name": "admin", "role": "operator" }, { "name": "ci", "role": "viewer" }] },
        "config": {
            "kafka": { "properties": { "compression.type": "zstd" } },
            "pipelines": { "orders": { "lanes": { "red": { "group": "scorer-v3" } } }, "sales": sales },
        },
    });
    namespace.deploy(MINIMAL, &reloadable);
    assert_ne!(config_of(&namespace), config);
    assert_eq!(namespace.template(DEPLOYMENT), template);

    namespace.deploy(MINIMAL, &json!({})).expect(0, &["cannot remove the pipeline sales", "rollout restart"]);

    for values in [
        json!({ "config": { "kafka": { "brokers": "other:9092" } } }),
        json!({ "config": { "kafka": { "prefix": "other" } } }),
        json!({ "api": { "address": "::" } }),
        json!({ "api": { "tls": { "secretName": "laneswitch-tokens" } } }),
    ] {
        assert!(!namespace.deploy(MINIMAL, &values).stdout.contains("WARNING"));
        assert_ne!(namespace.template(DEPLOYMENT)["metadata"]["annotations"], template["metadata"]["annotations"]);
    }
}

#[test]
fn awkward_names_and_values_arrive_as_they_were_given() {
    let namespace = Namespace::new();
    let green = json!({ "revision": "{{ fail \"x\" }} $${HOME}: #1", "max_in_flight": 10_000_000 });
    let values = json!({
        "config": { "pipelines": { "orders": { "lanes": { "green": green, "no": { "group": "1e3" } } } } },
        "secrets": [format!("a.{}", "b".repeat(100))],
        "env": [{ "name": "LANESWITCH_LOG", "value": "debug" }],
        "commonLabels": { "app.kubernetes.io/name": "other", "app.kubernetes.io/component": "other" },
        "podAnnotations": { "note": "{{ .Release.Name }}" },
        "podDisruptionBudget": { "maxUnavailable": "50%" },
        "networkPolicy": { "enabled": true, "from": [] },
    });
    namespace.put_secret(text(&values["secrets"][0]), &[("key", "value")]);
    for release in ["1.5", &"r".repeat(53)] {
        namespace.deploy_with(&[release, CHART, "--values", MINIMAL], &values);
    }
    let objects = namespace.all("deployments,services,configmaps,networkpolicies");
    let of = |kind: &'static str| objects.iter().filter(move |object| object["kind"] == kind);
    assert_eq!(of("Deployment").count(), 2);
    for template in of("Deployment").map(|deployment| &deployment["spec"]["template"]) {
        let labels = &template["metadata"]["labels"];
        assert_eq!(of("Service").filter(|service| selects(&service["spec"]["selector"], labels)).count(), 1);
        assert_eq!(template["metadata"]["annotations"]["note"], "{{ .Release.Name }}");
        Pod::new(&namespace, template).check_offline().expect(0, &["through blue, green and no"]);
    }
    let config = text(&of("ConfigMap").next().unwrap()["data"]["laneswitch.yaml"]);
    assert!(config.contains(text(&green["revision"])) && config.contains("max_in_flight: 10000000\n"), "{config}");
    let peers = &of("NetworkPolicy").next().unwrap()["spec"]["ingress"][0]["from"];
    assert_eq!(items(peers).len(), 1, "a rule with no peers admits everybody");
}

#[test]
fn the_optional_resources_lead_to_this_release() {
    let (namespace, files) = (Namespace::new(), tools::root().join(CHART).join("files"));
    let alerts = fs::read_to_string(files.join("alerts.yaml")).unwrap();
    let names: Vec<_> = alerts.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")).collect();
    namespace.deploy(PRODUCTION, &json!({ "prometheusRule": { "disabledAlerts": [names[0]] } }));
    let spec = |kind| namespace.get(&format!("{kind}/laneswitch"))["spec"].take();
    let (service, template) = (namespace.get("service/laneswitch"), namespace.template(DEPLOYMENT));
    let port = &service["spec"]["ports"][0]["name"];

    let monitor = spec("servicemonitor");
    assert!(selects(&monitor["selector"]["matchLabels"], &service["metadata"]["labels"]));
    let endpoint = &monitor["endpoints"][0];
    let authority = json!({ "secret": { "name": "laneswitch-tls", "key": "ca.crt" } });
    let tls = json!({ "serverName": format!("laneswitch.{}.svc", namespace.name), "ca": authority });
    assert_eq!([&endpoint["port"], &endpoint["scheme"], &endpoint["tlsConfig"]], [port, &json!("https"), &tls]);

    let ingress = namespace.get("ingress/laneswitch");
    let backend = &ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"];
    assert_eq!(*backend, json!({ "name": "laneswitch", "port": { "name": port } }));
    assert_eq!(ingress["metadata"]["annotations"]["nginx.ingress.kubernetes.io/backend-protocol"], "HTTPS");

    let (policy, labels) = (spec("networkpolicy"), &template["metadata"]["labels"]);
    assert!(selects(&policy["podSelector"]["matchLabels"], labels));
    assert_eq!(
        policy["ingress"][0]["ports"][0]["port"],
        template["spec"]["containers"][0]["ports"][0]["containerPort"]
    );
    assert!(selects(&spec("poddisruptionbudget")["selector"]["matchLabels"], labels));
    assert_eq!(spec("horizontalpodautoscaler")["scaleTargetRef"]["name"], "laneswitch");
    assert!(!namespace.helm(&["get", "manifest", "laneswitch"]).stdout.contains("\n  replicas:"));

    let groups = spec("prometheusrule");
    let rules = items(&groups["groups"]).iter().flat_map(|group| items(&group["rules"]));
    let rules: Vec<&Value> = rules.filter(|rule| rule["alert"].is_string()).collect();
    assert_eq!(rules.iter().map(|rule| text(&rule["alert"])).collect::<Vec<_>>(), names[1..]);
    let matchers = format!("job=\"laneswitch\",namespace=\"{}\"", namespace.name);
    for rule in rules {
        let expression = text(&rule["expr"]);
        assert!(expression.contains(&matchers) && !expression.contains("job!="), "{expression}");
        assert!(rule["labels"]["team"] == "streaming" && rule["labels"]["severity"].is_string(), "{rule}");
        let entry = format!("https://docs.example.com/laneswitch/runbook.md#{}", text(&rule["alert"]).to_lowercase());
        assert_eq!(rule["annotations"]["runbook_url"], entry);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, groups.to_string()).unwrap();
    run(tools::command("promtool").args(["check", "rules"]).arg(file.path())).expect(0, &["SUCCESS"]);

    let dashboard = &namespace.get("configmap/laneswitch-dashboard")["data"]["laneswitch.json"];
    assert_eq!(text(dashboard), fs::read_to_string(files.join("dashboard.json")).unwrap());
}
