import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Gives the verdicts of Apache Avro's and Apache Iceberg's own libraries on pairs of Avro schemas.
 *
 * <p>Usage: Judge avro|iceberg. Each line of stdin is {"old": TEXT, "new": TEXT}. Each line of stdout
 * maps the name of a rule set to "" if it allows the change, or else to the library's reason.
 */
public final class Judge {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      JsonNode pair = JSON.readTree(line);
      String old = pair.get("old").asText(), now = pair.get("new").asText();
      System.out.println(args[0].equals("avro") ? avro(parse(old), parse(now)) : iceberg(old, now));
    }
  }

  /** A registry holds schemas whose defaults do not fit. */
  private static Schema parse(String text) {
    return new Schema.Parser().setValidateDefaults(false).parse(text);
  }

  private static ObjectNode avro(Schema old, Schema now) {
    return JSON.createObjectNode().put("backward", conflicts(now, old)).put("forward", conflicts(old, now));
  }

  private static String conflicts(Schema reader, Schema writer) {
    try {
      var found = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getResult().getIncompatibilities();
      return found.isEmpty() ? "" : found.get(0).getType() + " " + found.get(0).getLocation();
    } catch (RuntimeException e) { // which the registry reports as an incompatibility
      return e.toString();
    }
  }

  /** Leaves out a format version that cannot hold both schemas. */
  private static ObjectNode iceberg(String oldText, String newText) {
    // Iceberg tells a local timestamp by "adjust-to-utc", and not by its logical type.
    Schema old = parse(oldText.replace("local-timestamp", "timestamp")), now = parse(newText.replace("local-timestamp", "timestamp"));
    ObjectNode verdicts = JSON.createObjectNode();
    Map.of("iceberg", 2, "iceberg-v3", 3).forEach((name, version) -> {
      Table table;
      try {
        new Table(now, version);
        table = new Table(old, version);
      } catch (IllegalArgumentException | IllegalStateException e) {
        return;
      }
      verdicts.put(name, table.evolveTo(now));
    });
    return verdicts;
  }

  /** A table whose metadata stays in memory. It asks Iceberg for every edit, and decides nothing itself. */
  private static final class Table implements TableOperations {
    private TableMetadata metadata;
    private UpdateSchema update;

    Table(Schema schema, int version) {
      metadata = TableMetadata.newTableMetadata(
          AvroSchemaUtil.toIceberg(schema), PartitionSpec.unpartitioned(), "memory", Map.of("format-version", "" + version));
    }

    String evolveTo(Schema target) {
      update = new BaseTable(this, "table").updateSchema();
      try {
        struct(null, metadata.schema().asStruct(), AvroSchemaUtil.toIceberg(target).asStruct(), target);
        update.commit();
        return "";
      } catch (IllegalArgumentException | IllegalStateException e) {
        return e.toString();
      }
    }

    private void struct(String parent, Types.StructType old, Types.StructType now, Schema avro) {
      String prefix = parent == null ? "" : parent + ".";
      Set<Types.NestedField> gone = new HashSet<>(old.fields());
      for (Types.NestedField field : now.fields()) {
        Schema.Field declared = avro.getField(field.name());
        Types.NestedField was = old.field(field.name());
        for (String alias : declared.aliases()) {
          was = was == null ? old.field(alias) : was;
        }
        if (was != null) {
          gone.remove(was);
          column(prefix + was.name(), was, field, declared.schema());
          if (!was.name().equals(field.name())) {
            update.renameColumn(prefix + was.name(), field.name());
          }
        } else if (field.isOptional()) {
          update.addColumn(parent, field.name(), field.type());
        } else {
          update.addRequiredColumn(parent, field.name(), field.type(), null, declared.hasDefaultValue() ? sample(field.type()) : null);
        }
      }
      gone.forEach(field -> update.deleteColumn(prefix + field.name()));
    }

    private void column(String path, Types.NestedField old, Types.NestedField now, Schema avro) {
      if (now.isOptional()) {
        update.makeColumnOptional(path);
      } else {
        update.requireColumn(path);
      }
      Type from = old.type(), to = now.type();
      Schema inner = avro.isUnion() ? avro.getTypes().get(avro.getTypes().get(0).isNullable() ? 1 : 0) : avro;
      if (to.isPrimitiveType()) {
        update.updateColumn(path, to.asPrimitiveType());
      } else if (from.typeId() != to.typeId()) {
        throw new IllegalArgumentException("UpdateSchema has no way to turn " + from + " into " + to);
      } else if (to.isStructType()) {
        struct(path, from.asStructType(), to.asStructType(), inner);
      } else if (to.isListType()) {
        column(path + ".element", from.asListType().fields().get(0), to.asListType().fields().get(0), inner.getElementType());
      } else {
        column(path + ".value", from.asMapType().fields().get(1), to.asMapType().fields().get(1), inner.getValueType());
      }
    }

    /** Stands for a field's default, since which value it is plays no part. */
    private static Literal<?> sample(Type type) {
      return switch (type.typeId()) {
        case BOOLEAN -> Literal.of(true);
        case STRING -> Literal.of("");
        case UUID -> Literal.of(new UUID(0, 0));
        case BINARY -> Literal.of(ByteBuffer.allocate(0));
        case FIXED -> Literal.of(new byte[((Types.FixedType) type).length()]);
        case DECIMAL -> Literal.of(BigDecimal.ZERO.setScale(((Types.DecimalType) type).scale()));
        default -> Literal.of(0L);
      };
    }

    @Override public TableMetadata current() { return metadata; }
    @Override public TableMetadata refresh() { return metadata; }
    @Override public void commit(TableMetadata base, TableMetadata next) { metadata = next; }
    @Override public FileIO io() { throw new UnsupportedOperationException(); }
    @Override public String metadataFileLocation(String name) { throw new UnsupportedOperationException(); }
    @Override public LocationProvider locationProvider() { throw new UnsupportedOperationException(); }
  }
}
