package jobs;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** A job's command line: words of the form {@code name=value}. Of two with one name, the later counts. */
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

    public Optional<String> optional(String name) {
        return Optional.ofNullable(values.get(name));
    }

    /** Those whose names start with the prefix, without it. */
    public Map<String, String> under(String prefix) {
        return values.keySet().stream()
            .filter(name -> name.startsWith(prefix))
            .collect(Collectors.toMap(name -> name.substring(prefix.length()), values::get));
    }

    public Duration millis(String name) {
        return Duration.ofMillis(Long.parseLong(text(name)));
    }

    public boolean flag(String name) {
        return Boolean.parseBoolean(values.get(name));
    }
}
