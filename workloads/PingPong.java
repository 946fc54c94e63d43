import java.util.concurrent.Semaphore;

/** Two threads that do nothing but wake each other, for a trace with very many switches. */
public class PingPong {
    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        Semaphore ping = new Semaphore(0);
        Semaphore pong = new Semaphore(0);
        new Thread(() -> {
            for (int i = 0; i < rounds; i++) {
                ping.acquireUninterruptibly();
                pong.release();
            }
        }, "pong").start();
        for (int i = 0; i < rounds; i++) {
            ping.release();
            pong.acquireUninterruptibly();
        }
    }
}
