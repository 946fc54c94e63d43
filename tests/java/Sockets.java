import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;

/** An NIO echo server on loopback, with a selector, and blocking clients in other threads. */
public class Sockets {
    private static final int CLIENTS = 3;

    private static Void talk(SocketAddress server) throws IOException {
        try (SocketChannel channel = SocketChannel.open(server)) {
            for (long i = 0; i < 100; i++) {
                ByteBuffer message = ByteBuffer.allocate(Long.BYTES).putLong(0, i);
                ByteBuffer echo = ByteBuffer.allocate(Long.BYTES);
                channel.write(message);
                while (echo.hasRemaining()) {
                    Check.equal(channel.read(echo) > 0, true);
                }
                Check.equal(echo.getLong(0), i);
            }
        }
        return null;
    }

    private static void serve(ServerSocketChannel server) throws IOException {
        Selector selector = Selector.open();
        server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        for (int closed = 0; closed < CLIENTS; selector.selectedKeys().clear()) {
            selector.select();
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.isAcceptable()) {
                    SocketChannel accepted = server.accept();
                    accepted.configureBlocking(false).register(selector, SelectionKey.OP_READ);
                    continue;
                }
                SocketChannel client = (SocketChannel) key.channel();
                ByteBuffer buffer = ByteBuffer.allocate(64);
                if (client.read(buffer) >= 0) {
                    client.write(buffer.flip());
                } else {
                    System.out.println("closed " + client.getRemoteAddress());
                    client.close();
                    closed++;
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ServerSocketChannel server = ServerSocketChannel.open();
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        List<FutureTask<Void>> clients = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            clients.add(new FutureTask<>(() -> talk(server.getLocalAddress())));
            new Thread(clients.get(i)).start();
        }
        serve(server);
        for (FutureTask<Void> client : clients) {
            client.get();
        }
        Check.passed("NIO sockets on loopback");
    }
}
