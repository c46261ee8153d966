package jobs;

import java.io.IOException;
import java.io.OutputStream;

/** What a job owes to the process that started it. */
public final class Launcher {
    private Launcher() {}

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
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException error) {
            fail(error);
        }
        // An orderly shutdown would wait for a broker that has probably gone too.
        Runtime.getRuntime().halt(0);
    }
}
