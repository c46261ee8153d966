package jobs.flink;

import java.io.File;
import java.time.Duration;
import jobs.Arguments;
import jobs.Launcher;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs one exactly-once Flink job on a mini cluster in this JVM, from its latest checkpoint if it has one. */
public final class Main {
    private Main() {}

    public static void main(String[] words) throws Exception {
        Launcher.attach();
        Arguments arguments = new Arguments(words);
        Checkpoints checkpoints = new Checkpoints(new File(arguments.text("state")));
        var restored = checkpoints.latest();
        Configuration settings = settings(checkpoints);
        restored.map(folder -> folder.toURI().toString())
            .or(() -> arguments.optional("savepoint"))
            .ifPresent(address -> settings.set(StateRecoveryOptions.SAVEPOINT_PATH, address));
        settings.set(StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, restored.isEmpty());

        var environment = StreamExecutionEnvironment.getExecutionEnvironment(settings);
        JobClient job = arguments.flag("sql")
            ? SqlJobs.submit(environment, arguments)
            : DataStreamJobs.submit(environment, arguments);

        String savepoints = new File(arguments.text("state") + "-savepoints").toURI().toString();
        Launcher.takeOrders(order -> (order.equals("stop")
            ? job.stopWithSavepoint(false, savepoints, SavepointFormatType.CANONICAL)
            : job.triggerSavepoint(savepoints, SavepointFormatType.CANONICAL)).join());

        // A job counts as running before its tasks do. A checkpoint needs them all.
        var result = job.getJobExecutionResult();
        while (!result.isDone() && checkpoints.latest().equals(restored)) {
            Thread.sleep(50);
        }
        if (!result.isDone()) {
            Launcher.reportReady();
        }
        result.get();
        // A job that was stopped may have yet to report its savepoint.
        Thread.currentThread().join();
    }

    private static Configuration settings(Checkpoints checkpoints) {
        return new Configuration()
            .set(CoreOptions.DEFAULT_PARALLELISM, 2)
            .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(1))
            .set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, checkpoints.folder().toURI().toString())
            .set(CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
                ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION)
            .set(JobManagerOptions.BIND_HOST, "localhost")
            .set(RestOptions.BIND_ADDRESS, "localhost");
    }
}
