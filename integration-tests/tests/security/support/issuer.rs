//! An OAuth token endpoint on loopback, over TLS. Its tokens are unsigned, which the broker's validator for tests takes.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use openssl::ssl::{SslAcceptor, SslMethod};
use serde_json::{Value, json};

use super::certificates::Identity;
use super::{Vault, secret};

/// It knows one client, and serves until the process ends.
pub struct Issuer {
    address: SocketAddr,
    authority: Identity,
    state: Arc<Mutex<State>>,
}

#[derive(Clone)]
pub struct Issued {
    /// The middle of the token, which no other shares.
    pub claims: String,
    pub expires: SystemTime,
}

struct State {
    client: String,
    secrets: Vec<String>,
    lifetime: Duration,
    issued: Vec<Issued>,
}

impl Issuer {
    pub fn start(client: &str, secret: &str, lifetime: Duration) -> Self {
        let (listener, authority) = (TcpListener::bind("127.0.0.1:0").unwrap(), Identity::authority());
        let (own, mut tls) =
            (authority.issue("issuer"), SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap());
        tls.set_certificate(&own.certificate).unwrap();
        tls.set_private_key(&own.key).unwrap();
        let state = State { client: client.into(), secrets: vec![secret.into()], lifetime, issued: Vec::new() };
        let issuer = Issuer { address: listener.local_addr().unwrap(), authority, state: Arc::new(Mutex::new(state)) };
        let (tls, state) = (tls.build(), issuer.state.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, state) = (tls.clone(), state.clone());
                thread::spawn(move || serve(stream, &tls, &state).is_ok());
            }
        });
        issuer
    }

    /// The client's properties, with its secret in the vault's `client-secret`.
    pub fn properties(&self, vault: &Vault) -> Value {
        let state = self.state.lock().unwrap();
        json!({
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.token.endpoint.url": format!("https://{}/token", self.address),
            "sasl.oauthbearer.client.id": state.client,
            "sasl.oauthbearer.client.secret": vault.refer("client-secret", &state.secrets[0]),
            "sasl.oauthbearer.scope": "kafka&more",
            "sasl.oauthbearer.extensions": "logicalCluster=one,pool=two",
            "https.ca.location": vault.put("issuer.pem", self.authority.certificate_pem()),
        })
    }

    pub fn accept_only(&self, secrets: &[&str]) {
        self.state.lock().unwrap().secrets = secrets.iter().map(|&secret| secret.into()).collect();
    }

    pub fn issued(&self) -> Vec<Issued> {
        self.state.lock().unwrap().issued.clone()
    }
}

fn serve(stream: TcpStream, tls: &SslAcceptor, state: &Mutex<State>) -> Result<(), Box<dyn Error>> {
    let mut stream = BufReader::new(tls.accept(stream)?);
    let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut form = vec![0; header("content-length: ").parse()?];
    stream.read_exact(&mut form)?;
    let (status, body) = state.lock().unwrap().answer(header("authorization: Basic "), &form);
    let body = body.to_string();
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    Ok(stream.get_mut().write_all(format!("{head}\r\nConnection: close\r\n\r\n{body}").as_bytes())?)
}

impl State {
    fn answer(&mut self, basic: &str, form: &[u8]) -> (&'static str, Value) {
        if form != b"grant_type=client_credentials&scope=kafka%26more" {
            return ("400 Bad Request", json!({ "error": "invalid_request" }));
        }
        let login = String::from_utf8(BASE64_STANDARD.decode(basic).unwrap()).unwrap();
        if self.secrets.iter().all(|secret| login != format!("{}:{secret}", self.client)) {
            // A careless server repeats what it was sent.
            let description = format!("{basic} is {login}");
            return ("401 Unauthorized", json!({ "error": "invalid_client", "error_description": description }));
        }
        let expires = (SystemTime::UNIX_EPOCH.elapsed().unwrap() + self.lifetime).as_secs();
        let claims = json!({ "exp": expires, "jti": secret(), "sub": self.client });
        let [head, claims] =
            [json!({ "alg": "none" }), claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let reply = json!({ "access_token": format!("{head}.{claims}."), "token_type": "Bearer" });
        self.issued.push(Issued { claims, expires: SystemTime::UNIX_EPOCH + Duration::from_secs(expires) });
        ("200 OK", reply)
    }
}
