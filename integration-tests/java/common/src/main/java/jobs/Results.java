package jobs;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;

/** Writes results' values as JSON, each labelled with the lane that made it. */
public record Results(String lane) implements Serializable {
    public String scored(Event event) {
        return labelled(object().put("id", event.id()).put("copy", 0).put("score", event.id() + 1));
    }

    public String counted(Event event, long count) {
        return labelled(object().put("id", event.id()).put("key", event.key()).put("count", count));
    }

    public String window(int key, long endMillis, long count) {
        return labelled(object().put("key", key).put("end", endMillis).put("count", count));
    }

    private static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    private String labelled(ObjectNode fields) {
        return fields.put("lane", lane).toString();
    }
}
