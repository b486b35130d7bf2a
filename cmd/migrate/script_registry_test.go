package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/example"
)

// registryCommands go past the product's client, for what that would do differently:
//
//	registry METHOD PATH [JSON]                       print the answer to a request, or its error
//	version SUBJECT SCHEMA [MEMBERS]...               register a schema file, with more members of the request, such as "ruleSet":{…}
//	send TOPIC ID SCHEMA JSON [KEYID KEYSCHEMA JSON]  write one record to partition 0, under those ids
var registryCommands = map[string]scriptCommand{
	"registry": clusterCommand(2, (*scriptCluster).request),
	"version":  clusterCommand(2, (*scriptCluster).version),
	"send":     clusterCommand(4, (*scriptCluster).send),
}

func (c *scriptCluster) request(args []string) {
	var body any
	if len(args) > 2 {
		body = json.RawMessage(args[2])
	}
	var answer []byte
	if err := c.registry.Do(context.Background(), args[0], args[1], body, &answer); err != nil {
		answer = fmt.Append(nil, "error: ", err)
	}
	fmt.Fprintf(c.Stdout(), "%s\n", answer)
}

func (c *scriptCluster) version(args []string) {
	text, err := json.Marshal(c.ReadFile(args[1]))
	c.Check(err)
	body := fmt.Sprintf(`{"schema":%s`, text)
	for _, members := range args[2:] {
		body += "," + members
	}
	var answer struct{ ID int }
	c.Check(c.registry.Do(context.Background(), "POST", "/subjects/"+url.PathEscape(args[0])+"/versions", json.RawMessage(body+"}"), &answer))
	fmt.Fprintln(c.Stdout(), "id", answer.ID)
}

func (c *scriptCluster) send(args []string) {
	frame := func(id, file, value string) []byte {
		parsed, err := schema.ReadFile(c.MkAbs(file))
		c.Check(err)
		framed, err := example.Encode(parsed, uint32(c.number(id)), value)
		c.Check(err)
		return framed
	}
	r := &kgo.Record{Topic: args[0], Value: frame(args[1], args[2], args[3])}
	if len(args) > 4 {
		r.Key = frame(args[4], args[5], args[6])
	}
	c.kafka.Produce(r)
}
