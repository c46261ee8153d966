package jobs.flink;

import java.time.Duration;
import java.time.ZoneId;
import jobs.Arguments;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** The work that a Flink SQL job can do. */
record SqlJobs(TableEnvironment tables, Arguments arguments) {
    private static final String TIMESTAMP = "ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'";
    private static final String HEADERS = "headers MAP<STRING, BYTES> METADATA";
    private static final String EVENT = "id BIGINT, `key` INT, " + TIMESTAMP;
    private static final String SCORED = "id BIGINT, `copy` INT, score BIGINT, lane STRING, " + TIMESTAMP;

    static JobClient submit(StreamExecutionEnvironment environment, Arguments arguments) {
        SqlJobs jobs = new SqlJobs(StreamTableEnvironment.create(environment), arguments);
        jobs.tables.getConfig().setLocalTimeZone(ZoneId.of("UTC"));
        TableResult insert = switch (arguments.text("work")) {
            case "map" -> jobs.map();
            case "stamped-map" -> jobs.stampedMap();
            case "window" -> jobs.window();
            default -> throw new IllegalArgumentException("no such work in SQL: " + arguments.text("work"));
        };
        return insert.getJobClient().orElseThrow();
    }

    private TableResult map() {
        createInputs(EVENT);
        createResults(SCORED);
        return execute("INSERT INTO results SELECT kafka_key, id, 0, id + 1, %s, ts FROM inputs", quoted("lane"));
    }

    /** The map with one more column, in both tables, which carries every header. */
    private TableResult stampedMap() {
        createInputs(EVENT + ", " + HEADERS);
        createResults(SCORED + ", " + HEADERS);
        return execute(
            "INSERT INTO results SELECT kafka_key, id, 0, id + 1, %s, ts, headers FROM inputs", quoted("lane"));
    }

    /** With no timestamp column, a result's Kafka timestamp is the producer's clock. */
    private TableResult window() {
        String size = interval("size");
        String slide = interval("slide");
        String windows = slide.equals(size)
            ? "TUMBLE(TABLE inputs, DESCRIPTOR(ts), %s)".formatted(size)
            : "HOP(TABLE inputs, DESCRIPTOR(ts), %s, %s)".formatted(slide, size);
        createInputs(EVENT + ", WATERMARK FOR ts AS ts - " + interval("grace"));
        createResults("`key` INT, `end` BIGINT, `count` BIGINT, lane STRING, window_end TIMESTAMP(3)");
        return execute("""
            INSERT INTO results
            SELECT kafka_key, `key`,
                UNIX_TIMESTAMP(DATE_FORMAT(window_end, 'yyyy-MM-dd HH:mm:ss')) * 1000
                    + CAST(DATE_FORMAT(window_end, 'SSS') AS INT),
                COUNT(*), %s, window_end
            FROM TABLE(%s)
            GROUP BY kafka_key, `key`, window_start, window_end
            """, quoted("lane"), windows);
    }

    private void createInputs(String columns) {
        createTable("inputs", columns, quoted("input"), """
            'properties.group.id' = %s,
            'properties.isolation.level' = 'read_committed',
            'properties.auto.offset.reset' = 'earliest',
            'scan.startup.mode' = 'group-offsets'
            """.formatted(quoted("group")));
    }

    private void createResults(String columns) {
        createTable("results", columns, quoted("output"), """
            'sink.delivery-guarantee' = 'exactly-once',
            'sink.transactional-id-prefix' = %s,
            'properties.transaction.timeout.ms' = '%s'
            """.formatted(quoted("group"), Topics.TRANSACTION_TIMEOUT_MS));
    }

    private void createTable(String name, String columns, String topic, String options) {
        execute("""
            CREATE TABLE %s (kafka_key STRING, %s) WITH (
                'connector' = 'kafka',
                'topic' = %s,
                'properties.bootstrap.servers' = %s,
                'key.format' = 'raw',
                'key.fields' = 'kafka_key',
                'value.format' = 'json',
                'value.fields-include' = 'EXCEPT_KEY',
                %s
            )
            """, name, columns, topic, quoted("brokers"), options);
    }

    private TableResult execute(String template, Object... parts) {
        return tables.executeSql(template.formatted(parts));
    }

    private String quoted(String argument) {
        return "'" + arguments.text(argument).replace("'", "''") + "'";
    }

    private String interval(String argument) {
        Duration span = arguments.millis(argument);
        return "INTERVAL '%d %02d:%02d:%02d.%03d' DAY TO SECOND".formatted(
            span.toDays(), span.toHoursPart(), span.toMinutesPart(), span.toSecondsPart(), span.toMillisPart());
    }
}
