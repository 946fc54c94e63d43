import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Passes 64 bytes at a time through a file and then a loopback connection, with no buffering. */
public final class SmallIo {
    public static void main(String[] args) throws IOException {
        File path = File.createTempFile("small-io", null);
        InetAddress host = InetAddress.getLoopbackAddress();
        byte[] piece = new byte[64];
        long moved = 0;
        try (RandomAccessFile file = new RandomAccessFile(path, "rw");
                ServerSocket listener = new ServerSocket(0, 1, host);
                Socket client = new Socket(host, listener.getLocalPort());
                Socket server = listener.accept()) {
            client.setTcpNoDelay(true);
            for (int round = 0; round < 200_000; round++) {
                piece[round % piece.length]++;
                file.seek(round % 1000 * piece.length);
                file.write(piece);
                file.seek(round % 1000 * piece.length);
                file.readFully(piece);
                client.getOutputStream().write(piece);
                moved += server.getInputStream().read(piece);
            }
        } finally {
            path.delete();
        }
        System.out.println(moved + " bytes");
    }
}
