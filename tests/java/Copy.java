import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Reads the file `input`, and changes its directory in every usual way: it creates, appends,
 * stores through a mapping, renames and deletes. */
public class Copy {
    public static void main(String[] args) throws IOException {
        String text = Files.readString(Path.of("input"));
        System.out.print(text);
        Files.createDirectory(Path.of("made"));
        Files.writeString(Path.of("made", "draft"), text);
        Files.move(Path.of("made", "draft"), Path.of("made", "copy"));
        Files.writeString(Path.of("appended"), text, StandardOpenOption.APPEND);
        try (FileChannel file = FileChannel.open(
                Path.of("mapped"), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            file.map(FileChannel.MapMode.READ_WRITE, 0, 1).put((byte) 'N');
        }
        Files.delete(Path.of("deleted"));
        Check.passed("files are read and written");
    }
}
