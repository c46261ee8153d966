package jobs.avro;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Writes {@code java.txt} in the folder given, from the schemas there. Avro's own conversions encode the times. */
public final class Samples {
    private static final String HEADER = """
        # Datums that Apache Avro's Java library wrote, in hexadecimal. To write them again, from the repository's root:
        #   mvn --quiet --file integration-tests/java/avro compile
        #   T=integration-tests/java/avro/target
        #   java -cp "$T/classes:$(cat $T/classpath)" jobs.avro.Samples src/payload/samples
        """;
    private static final Instant END = Instant.parse("2026-01-01T12:00:00.500999999Z");
    private static final int SMALLEST_BLOCK_BYTES = 64;

    private Samples() {
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        Schema first = new Schema.Parser().parse(folder.resolve("window.v1.avsc").toFile());
        Schema second = new Schema.Parser().parse(folder.resolve("window.v2.avsc").toFile());
        Schema.Parser parser = new Schema.Parser();
        Schema span = parser.parse(folder.resolve("span.avsc").toFile());
        GenericRecord everything = everything(parser.parse(folder.resolve("everything.avsc").toFile()), span);
        Files.writeString(folder.resolve("java.txt"), HEADER
            + line("window.v1", record(first, 7L, END.toEpochMilli(), 300L, "blue"), false)
            + line("window.v2", record(second, "blue", "evolved", 7L, 300L, END.minusNanos(999_999)), false)
            + line("everything", everything, false)
            + line("everything.blocks", everything, true));
    }

    private static GenericRecord everything(Schema schema, Schema span) {
        Schema link = schema.getField("chain").schema();
        List<GenericRecord> spans =
            IntStream.range(0, 12).mapToObj(index -> record(span, Instant.EPOCH, END.plusSeconds(index))).toList();
        Map<String, Object> marks = new TreeMap<>();
        marks.put("a/b", "2026-01-01 12:00:00.5");
        marks.put("none", null);
        marks.put("private", "hunter2 ü");
        marks.put("span", spans.get(0));
        LocalDateTime local = LocalDateTime.ofInstant(END, ZoneOffset.UTC);
        return record(schema, null, true, Integer.MIN_VALUE, 0.5f, ByteBuffer.wrap(new byte[] {0, -1}),
            new GenericData.Fixed(schema.getField("digest").schema(), new byte[] {1, 2, 3}),
            new GenericData.EnumSymbol(schema.getField("colour").schema(), "GREEN"),
            record(link, record(link, null, END.toEpochMilli()), Long.MAX_VALUE), spans, marks,
            (double) END.toEpochMilli(), local.toLocalTime(), local.toLocalDate(), END, END, END, local, local, local,
            Instant.EPOCH.minusNanos(1000));
    }

    private static GenericRecord record(Schema schema, Object... fields) {
        GenericRecord record = new GenericData.Record(schema);
        IntStream.range(0, fields.length).forEach(index -> record.put(index, fields[index]));
        return record;
    }

    /** With {@code blocks}, arrays and maps are split into blocks that give their sizes. */
    private static String line(String name, GenericRecord record, boolean blocks) throws IOException {
        GenericData data = new GenericData();
        List.of(new TimeConversions.DateConversion(), new TimeConversions.TimeMillisConversion(),
            new TimeConversions.TimestampMillisConversion(), new TimeConversions.LocalTimestampMillisConversion(),
            new TimeConversions.TimestampMicrosConversion(), new TimeConversions.LocalTimestampMicrosConversion(),
            new TimeConversions.TimestampNanosConversion(), new TimeConversions.LocalTimestampNanosConversion())
            .forEach(data::addLogicalTypeConversion);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        EncoderFactory factory = new EncoderFactory().configureBlockSize(SMALLEST_BLOCK_BYTES);
        Encoder encoder = blocks ? factory.blockingBinaryEncoder(bytes, null) : factory.binaryEncoder(bytes, null);
        new GenericDatumWriter<GenericRecord>(record.getSchema(), data).write(record, encoder);
        encoder.flush();
        return name + " " + HexFormat.of().formatHex(bytes.toByteArray()) + "\n";
    }
}
