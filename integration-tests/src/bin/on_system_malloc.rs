//! laneswitch without its own allocator, so that valgrind sees every allocation.

fn main() -> std::process::ExitCode {
    laneswitch::main()
}
