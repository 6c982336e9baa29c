//! Requests to a forge's API, whichever program sends them.

use serde_json::{Map, Value};

use super::name::Name;
use super::{ApiCall, Via, among, word};
use crate::forge::Location;
use crate::shell::{Invocation, Options, UNKNOWN, Word};

const CURL_DATA: &str = "-d --data --data-binary --data-ascii --data-urlencode --json --body";
const CURL_VALUED: &str = "-X --request -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -T --upload-file \
    --url -H --header -u --user -o --output -w --write-out -A --user-agent -m --max-time --retry --connect-timeout -F --form \
    -x --proxy --unix-socket -D --dump-header --oauth2-bearer --method --body-data --body-file --post-data --post-file --uri --body";

pub struct Request {
    /// In upper case.
    pub method: Word,
    /// Without the host or the query.
    pub path: String,
    /// The forge that the program or the address tells.
    pub via: Via,
    pub(super) fields: Map<String, Value>,
    /// Whether there may be fields beyond those that are known.
    is_partial: bool,
}

impl Request {
    /// Reads `gh api ARGS`, and the `api` of other tools, which take the same.
    pub fn of_api(call: &Invocation, ApiCall { options, method }: &ApiCall) -> Option<Self> {
        if options.has("-h --help") {
            return None;
        }
        let mut request = Self::new(method.clone(), options.operands.first()?.as_str());
        let via = Via::of_call(call, options.value("--hostname"));
        request.via = Via { kind: via.kind, host: request.via.host.or(via.host) };
        if request.method == *"GET" && request.path != "graphql" {
            return Some(request);
        }
        for (names, reads_files) in [("-f --raw-field", false), ("-F --field", true)] {
            for field in options.values(names) {
                match field.as_str().split_once('=') {
                    Some((name, value)) if reads_files && value.starts_with('@') => {
                        request.add_field(name, call.read(&value[1..]).as_str());
                    }
                    Some((name, "{branch}")) if reads_files => {
                        request.add_field(name, &UNKNOWN.to_string());
                    }
                    Some((name, value)) => request.add_field(name, value),
                    None => request.is_partial = true,
                }
            }
        }
        if let Some(file) = options.value("--input") {
            request.add_body(&call.read(file.as_str()));
        }
        options.values("-d --data --form").for_each(|body| request.add_body(body));
        Some(request)
    }

    /// Returns the writes that curl, wget or their like may be sending to a forge.
    pub fn of_http(call: &Invocation) -> Vec<Self> {
        let options = Options::parse(&call.words[1..], CURL_VALUED);
        let is_httpie = !matches!(call.words[0].program(), "curl" | "wget");
        let mut operands = &options.operands[..];
        let mut method = options.value("-X --request --method").cloned();
        if let ([first, rest @ ..], true) = (operands, is_httpie)
            && among(first.as_str().to_uppercase(), "GET HEAD POST PUT PATCH DELETE")
        {
            (method, operands) = (Some(first.clone()), rest);
        }
        let method = method
            .or_else(|| options.has("-G --get").then(|| "GET".into()))
            .or_else(|| options.has("-T --upload-file").then(|| "PUT".into()));
        let urls = operands.iter().chain(options.values("--url --uri -u"));
        let mut requests = Vec::new();
        for url in urls.filter(|url| may_be_a_forges(url.as_str())) {
            let items = operands.iter().skip(1).filter(|it| is_httpie && it.as_str().contains('='));
            let bodies: Vec<_> = bodies(call, &options).chain(items.cloned()).collect();
            let method = match &method {
                Some(method) => method.as_str().to_uppercase().into(),
                None if bodies.is_empty() => "GET".into(),
                None => "POST".into(),
            };
            let mut request = Self::new(method, url.as_str());
            for body in &bodies {
                request.add_body(body);
            }
            // A query that cannot be seen is only a worry if it goes to a forge.
            let is_hidden = request.path.ends_with("graphql")
                && request.field("query").is_none_or(|query| query.known().is_none());
            let is_to_a_forge = url.as_str().contains("git")
                || (url.as_str().starts_with(UNKNOWN) && !request.is_partial);
            if request.method != *"GET" && (!is_hidden || is_to_a_forge) {
                requests.push(request);
            }
        }
        requests
    }

    fn new(method: Word, endpoint: &str) -> Self {
        let (path, query) = endpoint.split_once('?').unwrap_or((endpoint, ""));
        let path = path
            .split_once("://")
            .map_or(path, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
        let host = Some(endpoint).filter(|url| url.contains("://")).and_then(Location::of);
        let mut request = Self {
            via: Via { kind: None, host: host.filter(|host| !host.origin.contains(UNKNOWN)) },
            method,
            path: path.trim_matches('/').into(),
            fields: Map::new(),
            is_partial: false,
        };
        request.add_form(query);
        request
    }

    fn add_form(&mut self, form: &str) {
        for (name, value) in form.split('&').filter_map(|pair| pair.split_once('=')) {
            self.fields.insert(name.into(), decode(value).into());
        }
    }

    fn add_body(&mut self, body: &Word) {
        match serde_json::from_str(body.as_str()) {
            Ok(Value::Object(fields)) => self.fields.extend(fields),
            _ if body.as_str().trim_start().starts_with(['{', UNKNOWN]) => {
                self.is_partial = true;
                // It may be JSON that an unknown part has broken, in which a mutation still shows.
                self.fields
                    .entry("query")
                    .or_insert_with(|| body.as_str().replace('"', " ").into());
            }
            _ => self.add_form(body.as_str()),
        }
    }

    /// Adds a field as gh does, where `input[id]=x` makes a nested object.
    fn add_field(&mut self, name: &str, value: &str) {
        let mut keys = name.split(['[', ']']).filter(|key| !key.is_empty()).take(8);
        let Some(first) = keys.next() else { return };
        let slot = keys.fold(self.fields.entry(first).or_insert(Value::Null), |slot, key| {
            if !slot.is_object() {
                *slot = Value::Null;
            }
            &mut slot[key]
        });
        *slot = value.into();
    }

    pub fn field(&self, name: &str) -> Option<Word> {
        self.fields.get(name).and_then(word).or_else(|| self.is_partial.then(Word::unknown))
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.may_be(method)
    }
}

pub fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

fn bodies<'a>(call: &'a Invocation, options: &'a Options) -> impl Iterator<Item = Word> {
    let read = |data: &Word| {
        data.as_str().strip_prefix('@').map_or_else(|| data.clone(), |file| call.read(file))
    };
    let texts = options.values("--data-raw --body-data --post-data -F --form").cloned();
    let files = options.values("-T --upload-file --body-file --post-file");
    options.values(CURL_DATA).map(read).chain(texts).chain(files.map(|it| call.read(it.as_str())))
}

/// Any server may have a `/merge`. A forge's has one of these before it, or nothing known.
fn may_be_a_forges(url: &str) -> bool {
    let marks = ["/repos/", "/graphql", "/api/v4/", "/merges", "/git/refs", "/a/changes/"];
    marks.iter().any(|mark| url.contains(mark))
        || url.split('/').skip(1).any(|segment| Name::of(segment).is_pull_request())
        || url.split_once("/merge").is_some_and(|(start, end)| {
            Word::from(start).is_opaque() && matches!(end, "" | "-async")
        })
}
