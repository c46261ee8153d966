package jobs;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** A job's command line: words of the form {@code name=value}. */
public final class Arguments {
    private final Map<String, String> values = new HashMap<>();

    public Arguments(String[] words) {
        for (String word : words) {
            String[] parts = word.split("=", 2);
            if (parts.length != 2) {
                throw new IllegalArgumentException("expected name=value, not " + word);
            }
            values.put(parts[0], parts[1]);
        }
    }

    public String text(String name) {
        String value = values.get(name);
        if (value == null) {
            throw new IllegalArgumentException("the argument " + name + " is missing");
        }
        return value;
    }

    public Duration millis(String name) {
        return Duration.ofMillis(Long.parseLong(text(name)));
    }

    public boolean flag(String name) {
        return Boolean.parseBoolean(values.get(name));
    }
}
