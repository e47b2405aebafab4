//! Downloads, from a server on loopback that misbehaves on cue.

use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use crate::support::*;

struct Server {
    base: String,
    /// Each request's head in lower case, and when it came.
    requests: Arc<Mutex<Vec<(String, Instant)>>>,
}

impl Server {
    /// `respond` gets the request's number and head, and gives the bytes to send before the connection closes.
    fn start(respond: impl Fn(usize, &str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { base: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        let serve = Arc::new(move |mut stream: TcpStream| {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
            let number = {
                let mut requests = requests.lock().unwrap();
                requests.push((head.clone(), Instant::now()));
                requests.len() - 1
            };
            _ = stream.write_all(&respond(number, &head));
        });
        thread::spawn(move || {
            for (stream, serve) in listener.incoming().flatten().zip(std::iter::repeat(serve)) {
                thread::spawn(move || serve(stream));
            }
        });
        server
    }

    fn count(&self, start: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|(head, _)| head.starts_with(start)).count()
    }
}

fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    http(status, &format!("Connection: close\r\nETag: \"1\"\r\nContent-Length: {}\r\n{headers}", body.len()), body)
}

/// The dump at `/NAME` holds the host `NAME.example`.
fn dump_for(head: &str) -> Vec<u8> {
    let name = head.split(['/', ' ', '?']).nth(2).unwrap();
    reply(200, "", &gzip(file(&format!("{name}.example"), CLOSED)))
}

#[test]
fn a_list_of_paths_is_streamed_over_a_bounded_number_of_connections() {
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let server = Server::start({
        let counts = counts.clone();
        move |_, head| {
            counts[1].fetch_max(counts[0].fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_millis(30));
            counts[0].fetch_sub(1, SeqCst);
            dump_for(head)
        }
    });
    let sandbox = Sandbox::with("paths.gz", gzip((0..12).map(|number| format!("h{number}\n")).collect::<String>()));
    sandbox.scan(&format!("--files-from paths.gz --base {}/ --connections 3", server.base));
    assert_eq!(sandbox.view("hosts", "source")[0], format!("{}/h0", server.base));
    assert!(sandbox.table("hosts").len() == 12 && counts[1].load(SeqCst) <= 3);
}

#[test]
fn overload_and_rate_limits_are_waited_out() {
    let server = Server::start(|number, head| match number {
        0 => reply(503, "Retry-After: 2\r\n", b""),
        1 => reply(403, "", b""),
        2 => reply(429, "", b""),
        _ => dump_for(head),
    });
    assert_eq!(Sandbox::new().scan(&format!("{}/a", server.base)).view("hosts", "host"), ["a.example"]);
    // These are waits that the protocol demands, and no measure of speed.
    let requests = server.requests.lock().unwrap();
    let waits: Vec<_> = requests.windows(2).map(|pair| (pair[1].1 - pair[0].1).as_secs()).collect();
    assert!(waits[0] >= 2 && waits.iter().all(|&wait| wait >= 1), "{waits:?}");
}

#[test]
fn a_broken_connection_continues_where_it_stopped_even_if_the_server_ignores_ranges() {
    for honours_range in [true, false] {
        let dump = members(&(0..50).map(|host| file(&format!("h{host}.example"), CLOSED)).collect::<Vec<_>>());
        let server = Server::start(move |number, head| {
            let (whole, length) = (reply(200, "", &dump), dump.len());
            match number {
                0 => whole[..whole.len() - length + 1000].to_vec(),
                _ if honours_range && head.contains("range: bytes=1000-") => {
                    reply(206, &format!("Content-Range: bytes 1000-{}/{length}\r\n", length - 1), &dump[1000..])
                }
                _ if honours_range => reply(400, "", b""),
                _ => whole,
            }
        });
        assert_eq!(Sandbox::new().scan(&format!("{}/a", server.base)).table("hosts").len(), 50);
    }
}

#[test]
fn a_failed_download_is_an_error_row_and_the_only_one_tried_again() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let server = Server::start({
        let is_mended = is_mended.clone();
        move |_, head| {
            if head.starts_with("get /b") && !is_mended.load(SeqCst) { reply(500, "", b"") } else { dump_for(head) }
        }
    });
    let (sandbox, job) = (Sandbox::new(), format!("{0}/a {0}/b --patience 1.5", server.base));
    assert_eq!(sandbox.scan_damaged(&job).view("errors", "source"), [format!("{}/b", server.base)]);
    is_mended.store(true, SeqCst);
    assert_eq!(sandbox.scan(&job).view("hosts", "host"), ["a.example", "b.example"]);
    assert_eq!((server.count("get /a"), sandbox.names_in("")), (1, vec!["out".into()]));
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::start(|_, _| {
        thread::sleep(Duration::from_secs(600));
        Vec::new()
    });
    Sandbox::new().run(&format!("scan {}/a --patience 1 --out out", server.base)).ends(1).says("timeout");
}

#[test]
fn the_proxy_variables_are_respected() {
    let proxy = Server::start(|_, _| reply(407, "", b""));
    let (origin, sandbox) = (Server::start(|_, head| dump_for(head)), Sandbox::new());
    let job = || sandbox.command(&format!("scan {}/a --patience 0.1 --out out", origin.base));
    Run::of(job().env("http_proxy", &proxy.base)).ends(1);
    assert!(proxy.count("") > 0 && origin.count("") == 0);
    Run::of(job().env("http_proxy", &proxy.base).env("no_proxy", "127.0.0.1")).ends(0);
}

#[test]
fn secrets_in_a_url_stay_out_of_the_results() {
    let (server, sandbox) = (Server::start(|_, head| dump_for(head)), Sandbox::new());
    sandbox.scan(&format!("{}/a?Signature=hunter2", server.base.replace("//", "//user:hunter2@")));
    assert!(sandbox.names_in("out").iter().all(|name| !sandbox.read(&format!("out/{name}")).contains("hunter2")));
}

#[test]
fn a_lasting_refusal_ends_the_job_and_keeps_its_work() {
    let served = Arc::new(AtomicUsize::new(0));
    let server =
        Server::start(move |_, head| match head.contains("user-agent: mylab") || served.fetch_add(1, SeqCst) < 2 {
            true => dump_for(head),
            false => reply(403, "", b""),
        });
    let sandbox = Sandbox::with("paths", (0..500).map(|number| format!("h{number:03}\n")).collect::<String>());
    let job = format!("--files-from paths --base {} --patience 0.5 --connections 2", server.base);
    sandbox
        .run(&format!("scan {job} --out out"))
        .ends(1)
        .says("403")
        .says("--user-agent")
        .says("finished work is kept");
    assert!(server.count("") < 50);
    assert_eq!(sandbox.scan(&format!("{job} --user-agent MyLab")).table("hosts").len(), 500);
    assert_eq!(sandbox.json("out/run.json")["counts"]["inputs_resumed"], 2);
}

#[test]
fn refused_files_among_good_ones_are_errors_on_a_rerun_too() {
    let server = Server::start(|_, head| if head.contains(" /z") { reply(403, "", b"") } else { dump_for(head) });
    let sandbox =
        Sandbox::with("paths", (0..30).fold("a\nb\n".to_owned(), |list, number| list + &format!("z{number}\n")));
    for _ in 0..2 {
        sandbox.scan_damaged(&format!("--files-from paths --base {} --patience 0.5", server.base));
        assert_eq!([sandbox.table("hosts").len(), sandbox.table("errors").len()], [2, 30]);
    }
    assert_eq!(server.count("get /a"), 1);
}

#[test]
fn an_overloaded_server_costs_a_resumed_job_no_finished_work() {
    let heads = AtomicUsize::new(0);
    let server = Server::start(move |_, head| match head {
        _ if head.contains(" /b") => reply(404, "", b""),
        _ if head.starts_with("head") && heads.fetch_add(1, SeqCst) == 0 => reply(503, "", b""),
        _ => dump_for(head),
    });
    let (sandbox, job) = (Sandbox::new(), format!("{0}/a {0}/b", server.base));
    sandbox.scan_damaged(&job).scan_damaged(&job);
    assert_eq!([server.count("get /a"), server.count("head /a")], [1, 2]);
}

#[test]
fn a_connection_that_breaks_after_the_last_byte_is_no_damage() {
    let dump = file("a.example", CLOSED);
    let server = Server::start(move |number, _| match number {
        0 => http(
            200,
            "Transfer-Encoding: chunked\r\n",
            [format!("{:x}\r\n", dump.len()).as_bytes(), &dump, b"\r\n"].concat(),
        ),
        _ => reply(416, &format!("Content-Range: bytes */{}\r\n", dump.len()), b"past the end"),
    });
    assert_eq!(Sandbox::new().scan(&format!("{}/a", server.base)).view("hosts", "host"), ["a.example"]);
}

#[test]
fn a_proxy_applies_to_its_scheme_and_is_never_bypassed() {
    let (proxy, origin, sandbox) =
        (Server::start(|_, _| reply(407, "", b"")), Server::start(|_, head| dump_for(head)), Sandbox::new());
    let job = || sandbox.command(&format!("scan {}/a --patience 0.1 --out out", origin.base));
    Run::of(job().env("HTTP_PROXY", &proxy.base)).ends(1).says("407");
    Run::of(job().env("ALL_PROXY", proxy.base.replace("http", "socks5"))).ends(1);
    assert!(
        !Run::of(job().env("ALL_PROXY", "gopher://me:hunter2@127.0.0.1"))
            .ends(1)
            .says("ALL_PROXY")
            .stderr
            .contains("hunter2")
    );
    assert_eq!(origin.count(""), 0);
    Run::of(job().env("HTTPS_PROXY", &proxy.base)).ends(0);
}

#[test]
fn each_error_of_s3_gets_its_own_treatment_and_shows_no_secret() {
    let throttled = AtomicBool::new(false);
    let server = Server::start(move |_, head| {
        let error = |status, code| {
            reply(status, "", format!("<Error><Code>{code}</Code><Token-0>hunter2</Token-0></Error>").as_bytes())
        };
        match head.split([' ', '/']).nth(3).unwrap() {
            "slow" if !throttled.swap(true, SeqCst) => error(503, "SlowDown"),
            "far" if !head.contains("/eu-west-1/s3/") => reply(301, "x-amz-bucket-region: eu-west-1\r\n", b""),
            "absent" => error(404, "NoSuchKey"),
            "denied" => error(403, "AccessDenied"),
            "late" => error(400, "ExpiredToken"),
            name => reply(200, "", &file(&format!("{name}.example"), CLOSED)),
        }
    });
    let sandbox = Sandbox::with("keys", "slow\nfar\nabsent\ndenied\n");
    let job = || {
        let mut command = sandbox.command("scan --files-from keys --base s3://bucket --out out");
        command
            .env_clear()
            .env("AWS_ENDPOINT_URL", &server.base)
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .env("HOME", sandbox.path(""));
        Run::of(command.envs([
            ("AWS_ACCESS_KEY_ID", "id"),
            ("AWS_SECRET_ACCESS_KEY", "hunter2"),
            ("AWS_SESSION_TOKEN", "hunter2"),
        ]))
    };
    job().ends(3);
    assert_eq!(sandbox.view("hosts", "source"), ["s3://bucket/far", "s3://bucket/slow"]);
    let errors = sandbox.read("out/errors.csv");
    assert!(
        errors.contains("no such key")
            && errors.contains("access is denied")
            && server.count("get /bucket/denied") == 1
    );
    sandbox.write("keys", "slow\nlate\n");
    let run = job().ends(1).says("credentials have expired").says("finished work is kept");
    assert!(!(run.stderr + &errors + &sandbox.read("out.robocensus-work/journal.txt")).contains("hunter2"));
}
