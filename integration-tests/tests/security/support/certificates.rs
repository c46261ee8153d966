//! Private certificate authorities.

use integration_tests::kafka;
use openssl::asn1::Asn1Time;
use openssl::bn::{BigNum, MsbOption};
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::{PKey, Private};
use openssl::symm::Cipher;
use openssl::x509::extension::{BasicConstraints, SubjectAlternativeName};
use openssl::x509::{X509, X509Name};

pub struct Identity {
    pub certificate: X509,
    pub key: PKey<Private>,
}

impl Identity {
    /// One that nobody trusts yet.
    pub fn authority() -> Self {
        Self::new(&kafka::unique(), None, true)
    }

    pub fn intermediate(&self) -> Self {
        Self::new(&kafka::unique(), Some(self), true)
    }

    /// For a client with this common name, or a server on 127.0.0.1.
    pub fn issue(&self, name: &str) -> Self {
        Self::new(name, Some(self), false)
    }

    fn new(name: &str, issuer: Option<&Identity>, issues: bool) -> Self {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
        let key = PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap();
        let (mut subject, mut serial) = (X509Name::builder().unwrap(), BigNum::new().unwrap());
        subject.append_entry_by_nid(Nid::COMMONNAME, name).unwrap();
        serial.rand(63, MsbOption::ONE, false).unwrap();
        let (subject, mut builder) = (subject.build(), X509::builder().unwrap());
        builder.set_version(2).unwrap();
        builder.set_serial_number(&serial.to_asn1_integer().unwrap()).unwrap();
        builder.set_subject_name(&subject).unwrap();
        builder.set_issuer_name(issuer.map_or(&subject, |issuer| issuer.certificate.subject_name())).unwrap();
        builder.set_pubkey(&key).unwrap();
        builder.set_not_before(&Asn1Time::from_unix(0).unwrap()).unwrap();
        builder.set_not_after(&Asn1Time::days_from_now(1).unwrap()).unwrap();
        let extension = if issues {
            BasicConstraints::new().critical().ca().build()
        } else {
            SubjectAlternativeName::new().ip("127.0.0.1").build(&builder.x509v3_context(None, None))
        };
        builder.append_extension(extension.unwrap()).unwrap();
        builder.sign(issuer.map_or(&key, |issuer| &issuer.key), MessageDigest::sha256()).unwrap();
        Identity { certificate: builder.build(), key }
    }

    pub fn certificate_pem(&self) -> String {
        String::from_utf8(self.certificate.to_pem().unwrap()).unwrap()
    }

    pub fn key_pem(&self) -> String {
        String::from_utf8(self.key.private_key_to_pem_pkcs8().unwrap()).unwrap()
    }

    pub fn encrypted_key_pem(&self, password: &str) -> Vec<u8> {
        self.key.private_key_to_pem_pkcs8_passphrase(Cipher::aes_256_cbc(), password.as_bytes()).unwrap()
    }

    pub fn keystore(&self, password: &str) -> Vec<u8> {
        Pkcs12::builder().pkey(&self.key).cert(&self.certificate).build2(password).unwrap().to_der().unwrap()
    }
}
