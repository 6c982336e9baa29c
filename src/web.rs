//! The door to HTTP.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};

pub fn is_loopback(url: &str) -> bool {
    let is_local = |host: &str| {
        host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    url.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_local))
}

/// Returns a client for `url` that follows no redirect, since each request carries a credential.
pub fn client(url: &str, timeout: Option<Duration>) -> ureq::Agent {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but keeps the build small"
    )]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let roots = if url.starts_with("https://") { trusted_roots() } else { Vec::new() };
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crypto);
    let config = ureq::Agent::config_builder()
        .tls_config(tls.root_certs(roots.into()).build())
        .user_agent(concat!("mergeseal/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(timeout);
    if is_loopback(url) { config.proxy(None) } else { config }.build().into()
}

/// Returns the system's roots, where a company puts its own CA, and the public ones, which a small
/// container may lack. `SSL_CERT_FILE` and `SSL_CERT_DIR` stand in for the system's.
fn trusted_roots() -> Vec<Certificate<'static>> {
    let system = rustls_native_certs::load_native_certs().certs;
    let all = system.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    all.map(|root| Certificate::from_der(root).to_owned()).collect()
}
