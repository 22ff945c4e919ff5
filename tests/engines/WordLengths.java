import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A Flink job that counts the numbers below 100,000 by their lengths. It works in a folder. */
public class WordLengths {
  /** Its tasks sign in under their container's name, and then wait for the file "go". */
  static Tuple2<Integer, Long> lengthOf(long number, String folder) throws Exception {
    if (number % 10_000 == 0) {
      Files.writeString(Path.of(folder, System.getenv("CONTAINER_ID")), "");
      while (!Files.exists(Path.of(folder, "go"))) {
        Thread.sleep(50);
      }
    }
    return Tuple2.of(Long.toString(number).length(), 1L);
  }

  /** Writes the last count of each length to the file "answer". */
  static class Answer implements SinkWriter<Tuple2<Integer, Long>> {
    private final Map<Integer, Long> counts = new TreeMap<>();
    private final Path file;

    Answer(String folder) {
      file = Path.of(folder, "answer");
    }

    @Override
    public void write(Tuple2<Integer, Long> count, Context context) {
      counts.put(count.f0, count.f1);
    }

    @Override
    public void flush(boolean endOfInput) throws IOException {
      if (endOfInput) {
        Files.writeString(file, counts.toString());
      }
    }

    @Override
    public void close() {}
  }

  public static void main(String[] arguments) throws Exception {
    String folder = arguments[0];
    Sink<Tuple2<Integer, Long>> answer = context -> new Answer(folder);
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink
        .fromSequence(0, 99_999)
        .map(number -> lengthOf(number, folder))
        .returns(Types.TUPLE(Types.INT, Types.LONG))
        .keyBy(count -> count.f0)
        .sum(1)
        .sinkTo(answer)
        .setParallelism(1);
    flink.execute("word lengths");
  }
}
