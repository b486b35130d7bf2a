// Package protobuftest gives tests Google's own Protobuf library as a second opinion.
package protobuftest

import (
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// Relink rebuilds a compiled file with Google's library, which then works out
// presence, packing and features for itself, and runs at its full speed.
func Relink(file protoreflect.FileDescriptor) (protoreflect.FileDescriptor, error) {
	return relink(file, new(protoregistry.Files))
}

func relink(file protoreflect.FileDescriptor, files *protoregistry.Files) (protoreflect.FileDescriptor, error) {
	if done, err := files.FindFileByPath(file.Path()); err == nil {
		return done, nil
	}
	if known, err := protoregistry.GlobalFiles.FindFileByPath(file.Path()); err == nil {
		return known, files.RegisterFile(known)
	}
	for i := range file.Imports().Len() {
		if _, err := relink(file.Imports().Get(i).FileDescriptor, files); err != nil {
			return nil, err
		}
	}
	linked, err := protodesc.NewFile(protodesc.ToFileDescriptorProto(file), files)
	if err != nil {
		return nil, err
	}
	return linked, files.RegisterFile(linked)
}

// Marshal encodes a message that is given in Protobuf's text format.
func Marshal(descriptor protoreflect.MessageDescriptor, text string) ([]byte, error) {
	m := dynamicpb.NewMessage(descriptor)
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		return nil, err
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(m)
}
