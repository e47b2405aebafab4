//! Chooses a proxy from the environment, as curl does. Unlike curl, it also honours `HTTP_PROXY` in upper case.

use std::net::IpAddr;

use url::{Host, Url};

/// Returns the name of the variable that applies to `url`, and its value.
pub(super) fn for_url(url: &Url) -> Option<(String, String)> {
    let is_exempt = variable("no_proxy").zip(url.host()).is_some_and(|((_, list), host)| is_listed(&host, &list));
    variable(&format!("{}_proxy", url.scheme())).or_else(|| variable("all_proxy")).filter(|_| !is_exempt)
}

fn variable(name: &str) -> Option<(String, String)> {
    let value = |name: String| Some((std::env::var_os(&name).filter(|value| !value.is_empty())?, name));
    let (value, name) = value(name.into()).or_else(|| value(name.to_uppercase()))?;
    Some((name, value.to_string_lossy().trim().into()))
}

/// A name covers its subdomains, and an address may have the length of a network after it.
fn is_listed(host: &Host<&str>, list: &str) -> bool {
    let covers = |entry: &str| match *host {
        _ if entry == "*" => true,
        Host::Domain(name) => {
            let domain = entry.trim_start_matches(['*', '.']).trim_end_matches('.').to_lowercase();
            name.trim_end_matches('.').strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
        Host::Ipv4(address) => is_in_network(address.into(), entry),
        Host::Ipv6(address) => is_in_network(address.into(), entry),
    };
    list.split([',', ' ']).filter(|entry| !entry.is_empty()).any(covers)
}

fn is_in_network(address: IpAddr, entry: &str) -> bool {
    let (network, length) = entry.split_once('/').unwrap_or((entry, "128"));
    let common_bits = match (address, network.trim_matches(['[', ']']).parse()) {
        (IpAddr::V4(own), Ok(IpAddr::V4(other))) => (u128::from(own.to_bits() ^ other.to_bits()) << 96).leading_zeros(),
        (IpAddr::V6(own), Ok(IpAddr::V6(other))) => (own.to_bits() ^ other.to_bits()).leading_zeros(),
        _ => return false,
    };
    length.parse().is_ok_and(|length: u32| common_bits >= length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_curl_reads_it() {
        for (host, list, right) in [
            ("data.example.org", "other.test, Example.org", true),
            ("example.org", ".example.org", true),
            ("badexample.org", "example.org", false),
            ("example.org", "*", true),
            ("10.1.2.3", "10.0.0.0/8", true),
            ("11.1.2.3", "10.0.0.0/8,1.2.3", false),
            ("[::1]", "::1", true),
        ] {
            assert_eq!(
                is_listed(&Url::parse(&format!("http://{host}/")).unwrap().host().unwrap(), list),
                right,
                "{host}"
            );
        }
    }
}
