package jobs;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

/** What a job owes to the process that started it. */
public final class Launcher {
    private static volatile UnaryOperator<String> obey = order -> "is not understood";

    private Launcher() {}

    /** Each line of standard input is an order, and is printed again with its outcome. */
    public static void takeOrders(UnaryOperator<String> handler) {
        obey = handler;
    }

    /** Ends this JVM when its standard input closes, or when the calling thread fails. */
    public static void attach() {
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> fail(error));
        Thread watcher = new Thread(Launcher::haltAtEndOfInput, "stdin");
        watcher.setDaemon(true);
        watcher.start();
    }

    public static void reportReady() {
        System.out.println("ready");
    }

    public static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private static void haltAtEndOfInput() {
        try {
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
                .forEach(order -> System.out.println(order + " " + obey.apply(order)));
        } catch (RuntimeException error) {
            fail(error);
        }
        // An orderly shutdown would wait for a broker that has probably gone too.
        Runtime.getRuntime().halt(0);
    }
}
