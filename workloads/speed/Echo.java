import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Two threads send 64 bytes back and forth over a loopback connection, so every read blocks. */
public final class Echo {
    private static final int ROUNDS = 200_000;

    private static long bounce(Socket socket) {
        byte[] piece = new byte[64];
        long moved = 0;
        try {
            socket.setTcpNoDelay(true);
            for (int round = 0; round < ROUNDS; round++) {
                int size = socket.getInputStream().read(piece);
                socket.getOutputStream().write(piece, 0, size);
                moved += size;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return moved;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        InetAddress host = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = new ServerSocket(0, 1, host);
                Socket client = new Socket(host, listener.getLocalPort());
                Socket server = listener.accept()) {
            Thread other = new Thread(() -> bounce(server));
            other.start();
            client.getOutputStream().write(new byte[64]);
            System.out.println(bounce(client) + " bytes");
            other.join();
        }
    }
}
