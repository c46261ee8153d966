package jobs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

/** An input's value. */
public record Event(long id, int key) {
    private static final ObjectMapper JSON = new ObjectMapper();

    public static Event parse(byte[] value) {
        try {
            JsonNode fields = JSON.readTree(value);
            return new Event(fields.required("id").asLong(), fields.required("key").asInt());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
