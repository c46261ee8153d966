package jobs.flink;

import java.io.File;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** Retained checkpoints, which Flink lays out as {@code JOB_ID/chk-NUMBER}. Numbers go on rising after a restore. */
record Checkpoints(File folder) {
    private static final String PREFIX = "chk-";

    /** Only a completed checkpoint has its metadata file. */
    Optional<File> latest() {
        return children(folder)
            .flatMap(Checkpoints::children)
            .filter(checkpoint -> new File(checkpoint, "_metadata").exists())
            .max(Comparator.comparingLong(Checkpoints::number));
    }

    private static long number(File checkpoint) {
        return Long.parseLong(checkpoint.getName().substring(PREFIX.length()));
    }

    private static Stream<File> children(File parent) {
        return Stream.ofNullable(parent.listFiles()).flatMap(Stream::of);
    }
}
