import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * One Spark session with an Iceberg catalog in memory. It answers each line of JSON on its input
 * with one, and ends with its input.
 */
public final class Session {
  private static final Map<String, String> TO_MICROS =
      Map.of(
          "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

  public static void main(String[] args) throws IOException {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    SparkSession spark = start();
    ObjectMapper json = new ObjectMapper();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Map<String, Object> reply;
      try {
        reply = Map.of("rows", answer(spark, json.readTree(line)));
      } catch (Exception e) {
        reply = Map.of("error", e.toString(), "invalid", e instanceof AnalysisException);
      }
      out.println(json.writeValueAsString(reply));
    }
    Runtime.getRuntime().halt(0);
  }

  private static SparkSession start() {
    return SparkSession.builder()
        .master("local[1]")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.log.level", "OFF")
        .config("spark.sql.shuffle.partitions", 1)
        // Not UTC, so that SQL which depends on the zone shows it.
        .config("spark.sql.session.timeZone", "America/New_York")
        .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
        .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.lake.catalog-impl", "org.apache.iceberg.inmemory.InMemoryCatalog")
        .config("spark.sql.catalog.lake.cache-enabled", false)
        .getOrCreate();
  }

  /** Runs "sql", reads the rows of "read" as JSON, or appends the JSON "rows" to "append". */
  private static List<String> answer(SparkSession spark, JsonNode request) throws Exception {
    if (request.has("sql")) {
      spark.sql(request.get("sql").asText()).collectAsList();
      return List.of();
    }
    if (request.has("read")) {
      return spark
          .table(request.get("read").asText())
          .select(functions.to_json(functions.expr("struct(*)"), TO_MICROS))
          .as(Encoders.STRING())
          .collectAsList();
    }
    String table = request.get("append").asText();
    List<String> lines = request.get("rows").asText().lines().toList();
    Dataset<Row> rows =
        spark
            .read()
            .schema(spark.table(table).schema())
            .option("mode", "FAILFAST")
            .json(spark.createDataset(lines, Encoders.STRING()));
    rows.writeTo(table).append();
    return List.of();
  }
}
