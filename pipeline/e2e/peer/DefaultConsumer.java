import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * A consumer that sets only its brokers and its group, so it reads uncommitted and commits by itself.
 *
 * <p>Usage: DefaultConsumer BROKERS GROUP. For each line "TOPIC LIMIT" of stdin it joins the group, reads until it has at
 * least that many records or all that the topic held, and leaves. It prints each key, and then an empty line.
 */
public final class DefaultConsumer {
    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", args[0]);
        settings.put("group.id", args[1]);
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            String[] words = line.split(" ");
            try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
                read(consumer, words[0], Integer.parseInt(words[1]));
            }
            System.out.println();
        }
    }

    private static void read(KafkaConsumer<String, byte[]> consumer, String topic, int limit) {
        Map<TopicPartition, Long> ends = consumer.endOffsets(
                consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList());
        consumer.subscribe(List.of(topic));
        int count = 0;
        while (count < limit && !hasReached(consumer, ends)) {
            for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(50))) {
                System.out.println(record.key());
                count++;
            }
        }
    }

    private static boolean hasReached(KafkaConsumer<?, ?> consumer, Map<TopicPartition, Long> ends) {
        return consumer.assignment().containsAll(ends.keySet())
                && ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
    }
}
