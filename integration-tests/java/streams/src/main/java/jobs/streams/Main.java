package jobs.streams;

import java.util.Properties;
import jobs.Arguments;
import jobs.Launcher;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/** Runs one exactly-once Kafka Streams job. */
public final class Main {
    private Main() {}

    public static void main(String[] words) {
        Launcher.attach();
        Arguments arguments = new Arguments(words);
        KafkaStreams streams = new KafkaStreams(Topologies.build(arguments), settings(arguments));
        streams.setStateListener((state, before) -> {
            if (state == KafkaStreams.State.RUNNING) {
                Launcher.reportReady();
            }
        });
        streams.setUncaughtExceptionHandler(error -> {
            Launcher.fail(error);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.start();
    }

    private static Properties settings(Arguments arguments) {
        Properties settings = new Properties();
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, arguments.text("brokers"));
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, arguments.text("group"));
        settings.put(StreamsConfig.STATE_DIR_CONFIG, arguments.text("state"));
        // This implies read_committed, and a commit every 100 ms.
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        // A cache would merge the updates of a key.
        settings.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        // A static member takes over from its killed predecessor without waiting for that one's session to expire.
        settings.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), "only");
        settings.putAll(arguments.under("set."));
        return settings;
    }
}
