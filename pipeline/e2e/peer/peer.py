"""Produces and consumes JSON lines through Confluent's serializers: an implementation that is not ours.

Usage: peer.py produce | consume | resume GROUP LIMIT. The first line of stdin holds the settings, and for produce each
further line a record. resume reads as a member of a group, from its offsets, and commits what it has read.

Avro values that JSON lacks are objects with one member: {"$decimal": "19.99"}, {"$bytes": "ff00"},
{"$timestamp": "2024-01-01T00:00:00+00:00"}, {"$date": "2024-01-01"}, {"$time": "12:00:00"}, {"$uuid": "..."},
{"$float": "nan"}.
Protobuf values are in Protobuf's JSON mapping, with the field names of the .proto file.
"""

import base64
import datetime
import decimal
import json
import math
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.schema_registry.rules.encryption.encrypt_executor import FieldEncryptionExecutor
from confluent_kafka.schema_registry.rules.encryption.localkms.local_driver import LocalKmsDriver
from confluent_kafka.serialization import MessageField, SerializationContext, StringDeserializer, StringSerializer
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

Json = dict[str, Any]
Codec = Callable[[Any, SerializationContext], Any]

TIMEOUT_SECONDS = 120
BY_TOPIC: Json = {"subject.name.strategy.type": "TOPIC"}

# Tag, type, parser and printer. A datetime is also a date, so it comes first.
TAGGED: list[tuple[str, type, Callable[[str], Any], Callable[[Any], str]]] = [
    ("$decimal", decimal.Decimal, decimal.Decimal, "{:f}".format),
    ("$bytes", bytes, bytes.fromhex, bytes.hex),
    ("$timestamp", datetime.datetime, datetime.datetime.fromisoformat, datetime.datetime.isoformat),
    ("$date", datetime.date, datetime.date.fromisoformat, datetime.date.isoformat),
    ("$time", datetime.time, datetime.time.fromisoformat, datetime.time.isoformat),
    ("$uuid", uuid.UUID, uuid.UUID, str),
]


def untag(members: Json) -> Any:
    for name, _, parse, _ in TAGGED:
        if name in members:
            return parse(members[name])
    return float(members["$float"]) if "$float" in members else members


def with_tagged_floats(value: Any) -> Any:
    """Tags the floats that are not finite, for which json.dumps would write words that are not JSON."""
    if isinstance(value, dict):
        return {name: with_tagged_floats(member) for name, member in value.items()}
    if isinstance(value, list):
        return [with_tagged_floats(item) for item in value]
    return {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def tag(value: object) -> Json:
    for name, kind, _, show in TAGGED:
        if isinstance(value, kind):
            return {name: show(value)}
    raise TypeError(f"no JSON form for {type(value)}")


def message_class(schema: Json) -> Any:
    """Builds the class of a message, in a pool of its own so that keys and values can use the same file name."""
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(base64.b64decode(schema["descriptors"])).file:
        pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(schema["message"]))


def serializer(schema: Json, url: str) -> Codec:
    options: Json = {"schema.id.serializer": header_schema_id_serializer} if schema["in_header"] else {}
    if schema["contract"]:
        options |= {"auto.register.schemas": False, "use.latest.version": True}
    return confluent_serializer(schema, url, options)


def with_references(schema: Json, registry: SchemaRegistryClient) -> Schema:
    """Registers what an Avro or JSON schema refers to. The Protobuf serializer does that by itself."""
    references = []
    for name, text in (schema["references"] or {}).items():
        registry.register_schema(name, Schema(text, schema["type"]))
        references.append(
            SchemaReference(name, name, registry.lookup_schema(name, Schema(text, schema["type"])).version)
        )
    return Schema(schema["text"], schema["type"], references)


def confluent_serializer(schema: Json, url: str, options: Json) -> Codec:
    registry, conf = SchemaRegistryClient({"url": url}), BY_TOPIC | options
    match schema["type"]:
        case "AVRO":
            return cast(Codec, AvroSerializer(registry, with_references(schema, registry), conf=conf))
        case "JSON":
            return cast(Codec, JSONSerializer(with_references(schema, registry), registry, conf=conf))
        case "PROTOBUF":
            message = message_class(schema)
            write = ProtobufSerializer(message, registry, conf)
            return lambda value, context: write(json_format.ParseDict(value, message()), context)
    return StringSerializer()


def deserializer(schema: Json, url: str) -> Codec:
    registry, conf = SchemaRegistryClient({"url": url}), dict(BY_TOPIC)
    match schema["type"]:
        case "AVRO":
            return cast(Codec, AvroDeserializer(registry, conf=conf))
        case "JSON":
            return cast(Codec, JSONDeserializer(None, schema_registry_client=registry, conf=conf))
        case "PROTOBUF":
            read = ProtobufDeserializer(message_class(schema), conf, registry)
            return lambda data, context: json_format.MessageToDict(
                read(data, context), preserving_proto_field_name=True
            )
    return StringDeserializer()


class Codecs:
    """The serializers, or the deserializers, of a topic's keys and values."""

    def __init__(self, settings: Json, make: Callable[[Json, str], Codec]) -> None:
        url = settings["registry"]
        self.topic = settings["topic"]
        self.codecs = {field: make(settings[field.value], url) for field in (MessageField.KEY, MessageField.VALUE)}

    def apply(self, field: MessageField, data: Any, headers: Any) -> Any:
        if data is None:
            return None
        return self.codecs[field](data, SerializationContext(self.topic, field, headers))


def produce(settings: Json, lines: Iterable[str]) -> None:
    codecs = Codecs(settings, serializer)
    producer = Producer(
        {"bootstrap.servers": settings["brokers"], "enable.idempotence": True, "queue.buffering.max.messages": 0}
    )

    def delivered(error: KafkaError | None, _: Message) -> None:
        if error:
            raise KafkaException(error)

    for line in lines:
        record = json.loads(line, object_hook=untag)
        headers: Any = [
            (h["key"], None if h["value"] is None else base64.b64decode(h["value"])) for h in record["headers"] or []
        ]
        key = codecs.apply(MessageField.KEY, record["key"], headers)
        value = codecs.apply(MessageField.VALUE, record["value"], headers)
        producer.produce(
            settings["topic"],
            value,
            key,
            partition=record["partition"],
            timestamp=record["timestamp"],
            headers=headers,
            on_delivery=delivered,
        )
    if producer.flush(TIMEOUT_SECONDS):
        raise TimeoutError("records were not delivered")


def committed(settings: Json, group: str | None = None, limit: int | None = None) -> Iterator[Message]:
    """Yields the committed records of a topic, until each partition has been seen to end or the limit is reached."""
    consumer = Consumer(
        {
            "bootstrap.servers": settings["brokers"],
            "group.id": group or "e2e-peer",
            "enable.auto.commit": group is not None,
            # Left on, close() in librdkafka 2.16 can commit past fetched records of a topic that has transactions.
            "enable.auto.offset.store": False,
            "auto.offset.reset": "earliest",
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 50,
        }
    )
    topic = consumer.list_topics(settings["topic"], TIMEOUT_SECONDS).topics[settings["topic"]]
    if topic.error:
        raise KafkaException(topic.error)
    pending: set[int | None] = set(topic.partitions)
    if group:
        consumer.subscribe([settings["topic"]])
    else:
        consumer.assign([TopicPartition(settings["topic"], p, OFFSET_BEGINNING) for p in topic.partitions])
    count = 0
    while pending and count != limit:
        message = consumer.poll(TIMEOUT_SECONDS)
        if message is None:
            raise TimeoutError(f"partitions {pending} did not end")
        error = message.error()
        if error is None:
            count += 1
            consumer.store_offsets(message)
            yield message
        elif error.code() == KafkaError._PARTITION_EOF:
            pending.discard(message.partition())
        else:
            raise KafkaException(error)
    consumer.close()


def consume(settings: Json, messages: Iterable[Message]) -> None:
    codecs = Codecs(settings, deserializer)
    for message in sorted(messages, key=lambda m: (m.partition(), m.offset())):
        headers: Any = message.headers() or []
        record = {
            "partition": message.partition(),
            "offset": message.offset(),
            "timestamp": message.timestamp()[1],
            "key": codecs.apply(MessageField.KEY, message.key(), headers),
            "value": codecs.apply(MessageField.VALUE, message.value(), headers),
            "headers": [{"key": k, "value": None if v is None else base64.b64encode(v).decode()} for k, v in headers],
        }
        print(json.dumps(with_tagged_floats(record), default=tag, sort_keys=True, separators=(",", ":")))


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    if settings["key"]["contract"] or settings["value"]["contract"]:
        os.environ["LOCAL_SECRET"] = "the master key of the tests"
        LocalKmsDriver.register()
        FieldEncryptionExecutor.register()  # type: ignore[no-untyped-call]
    match sys.argv[1:]:
        case ["produce"]:
            produce(settings, sys.stdin)
        case ["consume"]:
            consume(settings, committed(settings))
        case ["resume", group, limit]:
            consume(settings, committed(settings, group, int(limit)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
