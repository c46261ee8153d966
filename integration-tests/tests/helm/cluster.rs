//! The one API server that the tests share, and the namespace that each has in it.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use integration_tests::binary::{Ran, run};
use integration_tests::{eventually, kafka, tools, until};
use openssl::rsa::Rsa;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

pub const CHART: &str = "helm/laneswitch";
pub const MINIMAL: &str = "helm/laneswitch/ci/minimal-values.yaml";
pub const PRODUCTION: &str = "helm/laneswitch/ci/production-values.yaml";

static HELM: LazyLock<PathBuf> = LazyLock::new(|| tools::path("helm"));
static KUBECTL: LazyLock<PathBuf> = LazyLock::new(|| tools::path("kubectl"));
/// It is never dropped. Its script sees the pipe close when this process ends, however that happens.
static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

/// The files in the chart's `ci/`.
pub fn examples() -> Vec<String> {
    let files = fs::read_dir(tools::root().join(CHART).join("ci")).unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    assert!(!files.is_empty());
    files
}

/// With none of the developer's environment, it cannot find their clusters.
fn isolated(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(tools::root()).env_clear().env("HOME", home).env("KUBECONFIG", home.join("kubeconfig"));
    command
}

/// For what needs no cluster.
pub fn helm(args: &[&str]) -> Ran {
    run(isolated(&HELM, TempDir::new().unwrap().path()).args(args))
}

pub fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

struct Server {
    folder: PathBuf,
    _script: Child,
}

impl Server {
    fn start() -> Self {
        let (folder, token) = (TempDir::new().unwrap().keep(), uuid::Uuid::new_v4().to_string());
        let programs = ["etcd", "kube-apiserver"].map(tools::path);
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port().to_string());
        let cluster = json!({
            "server": format!("https://127.0.0.1:{}", ports[2]),
            "certificate-authority": "certificates/apiserver.crt",
        });
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "tests",
            "clusters": [{ "name": "tests", "cluster": cluster }],
            "users": [{ "name": "tests", "user": { "token": token } }],
            "contexts": [{ "name": "tests", "context": { "cluster": "tests", "user": "tests" } }],
        });
        fs::write(folder.join("kubeconfig"), kubeconfig.to_string()).unwrap();
        fs::write(folder.join("tokens.csv"), format!("{token},tests,tests,system:masters\n")).unwrap();
        fs::write(folder.join("accounts.key"), Rsa::generate(2048).unwrap().private_key_to_pem().unwrap()).unwrap();
        let mut script = Command::new(tools::root().join("integration-tests/tests/helm/control-plane.sh"));
        script.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).arg(&folder).args(programs).args(ports);
        let script = script.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let server = Server { folder, _script: script };
        server.await_readiness();
        server.define_kinds();
        server
    }

    fn kubectl(&self) -> Command {
        isolated(&KUBECTL, &self.folder)
    }

    fn await_readiness(&self) {
        eventually(|| match run(self.kubectl().args(["get", "--raw", "/readyz"])) {
            Ran { code: Some(0), .. } => Ok(()),
            Ran { stderr, .. } => {
                std::thread::sleep(std::time::Duration::from_millis(200));
                let logs = ["etcd.log", "apiserver.log"].map(|log| fs::read_to_string(self.folder.join(log)));
                Err(format!("{stderr}{}", logs.map(Result::unwrap_or_default).concat()))
            }
        });
    }

    /// Stand-ins for other projects' kinds, which take any fields.
    fn define_kinds(&self) {
        let kinds = [
            ("monitoring.coreos.com", "v1", "ServiceMonitor"),
            ("monitoring.coreos.com", "v1", "PrometheusRule"),
            ("flink.apache.org", "v1beta1", "FlinkDeployment"),
        ];
        let definitions = kinds.map(|(group, version, kind)| {
            let plural = format!("{}s", kind.to_lowercase());
            let schema =
                json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
            json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": { "name": format!("{plural}.{group}") },
                "spec": {
                    "group": group, "scope": "Namespaced", "names": { "kind": kind, "plural": plural },
                    "versions": [{ "name": version, "served": true, "storage": true, "schema": schema }],
                },
            })
        });
        let definitions = file(&list(&definitions));
        run(self.kubectl().args(["create", "--filename"]).arg(definitions.path())).expect(0, &[]);
        let served = ["get", "servicemonitors,prometheusrules,flinkdeployments"];
        until("the kinds are not served", || run(self.kubectl().args(served)).code == Some(0));
    }
}

fn list(items: &[Value]) -> String {
    json!({ "apiVersion": "v1", "kind": "List", "items": items }).to_string()
}

/// It enforces the Pod Security standard `restricted`.
pub struct Namespace {
    pub name: String,
}

impl Namespace {
    pub fn new() -> Self {
        let namespace = Namespace { name: kafka::unique() };
        let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
        let metadata = json!({ "name": namespace.name, "labels": labels });
        namespace.apply(&list(&[
            json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata }),
            // There is no controller to make it.
            json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "name": "default" } }),
        ]));
        namespace
    }

    #[track_caller]
    pub fn kubectl(&self, args: &[&str]) -> String {
        run(SERVER.kubectl().args(["--namespace", &self.name]).args(args)).expect(0, &[]).stdout
    }

    pub fn helm(&self, args: &[&str]) -> Ran {
        run(isolated(&HELM, &SERVER.folder).args(["--namespace", &self.name]).args(args))
    }

    /// Installs or upgrades the release `laneswitch`, with these values over those of the file.
    #[track_caller]
    pub fn deploy(&self, example: &str, values: &Value) -> Ran {
        self.deploy_with(&["laneswitch", CHART, "--values", example], values)
    }

    #[track_caller]
    pub fn deploy_with(&self, args: &[&str], values: &Value) -> Ran {
        let values = file(&values.to_string());
        let last = ["--values", values.path().to_str().unwrap()];
        self.helm(&[&["upgrade", "--install"], args, &last].concat()).expect(0, &["STATUS: deployed"])
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.kubectl(&["apply", "--server-side", "--filename", file(manifests).path().to_str().unwrap()]);
    }

    /// `what` is as in `service/laneswitch`.
    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        serde_json::from_str(&self.kubectl(&["get", what, "--output", "json"])).unwrap()
    }

    /// `kinds` is as in `configmaps,secrets`.
    #[track_caller]
    pub fn all(&self, kinds: &str) -> Vec<Value> {
        items(&self.get(kinds)["items"]).to_vec()
    }

    /// The pods' template in a Deployment or a Job.
    #[track_caller]
    pub fn template(&self, what: &str) -> Value {
        self.get(what)["spec"]["template"].take()
    }

    /// Requires that a pod from this template would be let in.
    #[track_caller]
    pub fn admit(&self, template: &Value) {
        let mut pod = template.clone();
        (pod["apiVersion"], pod["kind"], pod["metadata"]["name"]) = (json!("v1"), json!("Pod"), json!("trial"));
        self.kubectl(&["create", "--dry-run=server", "--filename", file(&pod.to_string()).path().to_str().unwrap()]);
    }

    pub fn put_secret(&self, name: &str, keys: &[(&str, &str)]) {
        let data: Value = keys.iter().map(|&(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        let secret = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": name }, "data": data });
        self.apply(&secret.to_string());
    }

    #[track_caller]
    pub fn secret(&self, name: &str, key: &str) -> String {
        decode(&self.get(&format!("secret/{name}"))["data"][key])
    }
}

#[track_caller]
pub fn decode(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// None if the list is absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether these labels have all of the selector's.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    selector.as_object().unwrap().iter().all(|(key, value)| labels[key] == *value)
}
