// It replaces `malloc`, for librdkafka too. One thread allocates each record and another frees it, which is slow in glibc.
use mimalloc as _;

fn main() -> std::process::ExitCode {
    laneswitch::main()
}
