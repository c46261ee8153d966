fn main() -> std::process::ExitCode {
    laneswitch::main()
}
