//! The API's certificate and key, in `http.tls`. They are tried here, so that a pair that cannot work is a refused file.

use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{SslAcceptor, SslMethod};
use openssl::x509::X509;

use super::section::Section;

#[derive(Clone)]
pub struct Tls {
    /// The server's own certificate comes first.
    chain: Vec<X509>,
    pub acceptor: SslAcceptor,
}

/// Only one key fits a certificate.
impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.chain == other.chain
    }
}

/// `None` if it is absent, or if it is wrong and has been complained of.
pub(super) fn tls(http: &mut Section) -> Option<Tls> {
    let (given, mut section) = (http.keys().contains(&"tls"), http.section("tls"));
    // An empty one is an error, rather than an API that is open to eavesdroppers.
    if !given {
        return None;
    }
    let chain = section.file("certificate_file", chain);
    let key = section.file("key_file", key);
    let tls = chain.zip(key).map(|(chain, key)| pair(chain, &key)).transpose();
    let tls = tls.map_err(|detail| section.complain("key_file", detail));
    section.close();
    tls.ok()?
}

fn chain(pem: &[u8]) -> Result<Vec<X509>, String> {
    let chain = X509::stack_from_pem(pem).ok().filter(|chain| !chain.is_empty());
    chain.ok_or("names a file that does not hold whole PEM certificates".into())
}

fn key(pem: &[u8]) -> Result<PKey<Private>, String> {
    // With no callback, OpenSSL would ask the terminal for a password.
    PKey::private_key_from_pem_callback(pem, |_| Ok(0))
        .map_err(|_| "names a file that does not hold an unencrypted PEM private key".into())
}

fn pair(chain: Vec<X509>, key: &PKey<Private>) -> Result<Tls, String> {
    let build = || -> Result<_, ErrorStack> {
        let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server())?;
        acceptor.set_certificate(&chain[0])?;
        chain[1..].iter().try_for_each(|issuer| acceptor.add_extra_chain_cert(issuer.clone()))?;
        acceptor.set_private_key(key)?;
        acceptor.check_private_key()?;
        Ok(acceptor.build())
    };
    let acceptor = build().map_err(|stack| {
        let reason = stack.errors().first().and_then(|error| error.reason()).unwrap_or("it is refused");
        format!("cannot be used with `certificate_file`: {reason}. Give a certificate and its own key")
    })?;
    Ok(Tls { chain, acceptor })
}
