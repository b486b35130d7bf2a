import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topics as the documentation of MSK Serverless or of Confluent Cloud says, by a word in the topic's name. */
public final class HostedPolicy implements CreateTopicPolicy {
  private record Range(long least, long most) {}

  private static final long MIB = 1024 * 1024;
  private static final long HOUR = 60 * 60 * 1000;

  private static final Set<String> SERVERLESS_EDITABLE = Set.of(
      "cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.difference.max.ms",
      "message.timestamp.type", "retention.bytes", "retention.ms");
  private static final Map<String, Range> SERVERLESS_RANGES = Map.of("max.message.bytes", new Range(0, 8 * MIB));

  private static final Set<String> CLOUD_EDITABLE = Set.of(
      "cleanup.policy", "delete.retention.ms", "max.compaction.lag.ms", "max.message.bytes",
      "message.timestamp.after.max.ms", "message.timestamp.before.max.ms", "message.timestamp.difference.max.ms",
      "message.timestamp.type", "min.compaction.lag.ms", "min.insync.replicas", "retention.bytes", "retention.ms",
      "segment.bytes", "segment.ms");
  private static final Map<String, Range> CLOUD_RANGES = Map.of(
      "delete.retention.ms", new Range(0, 60566400000L),
      "max.message.bytes", new Range(0, 8 * MIB),
      "min.insync.replicas", new Range(1, 2),
      "segment.bytes", new Range(50 * MIB, 1024 * MIB),
      "segment.ms", new Range(4 * HOUR, Long.MAX_VALUE));

  @Override
  public void validate(RequestMetadata request) {
    if (request.topic().contains("serverless")) {
      check(request.configs(), SERVERLESS_EDITABLE, SERVERLESS_RANGES);
    } else if (request.topic().contains("cloud")) {
      check(request.configs(), CLOUD_EDITABLE, CLOUD_RANGES);
    }
  }

  private static void check(Map<String, String> configs, Set<String> editable, Map<String, Range> ranges) {
    configs.forEach((name, value) -> {
      Range range = ranges.get(name);
      boolean inRange = range == null || Long.parseLong(value) >= range.least() && Long.parseLong(value) <= range.most();
      if (!editable.contains(name) || !inRange) {
        throw new PolicyViolationException("Request parameters do not satisfy the configured policy.");
      }
    });
  }

  @Override
  public void configure(Map<String, ?> configs) {}

  @Override
  public void close() {}
}
