"""Tink's side of the interoperability test.

keygen TEMPLATE... writes a keyset whose primary key is the last, and
keygen-numeric one with numbers for its enums; encrypt and
decrypt take KEYSET ASSOCIATED_DATA FILE... and write each FILE with `.out` added.
"""

import shutil
import sys
from pathlib import Path

import tink
from google.protobuf import json_format
from tink import (
    json_proto_keyset_format,
    proto_keyset_format,
    secret_key_access,
    streaming_aead,
)
from tink.proto import tink_pb2


def keygen(templates: list[str], numeric: bool) -> str:
    merged = tink_pb2.Keyset()
    for name in templates:
        template = getattr(streaming_aead.streaming_aead_key_templates, name)
        handle = tink.new_keyset_handle(template)
        single = proto_keyset_format.serialize(handle, secret_key_access.TOKEN)
        merged.MergeFromString(single)
    if numeric:
        return str(json_format.MessageToJson(merged, use_integers_for_enums=True))
    handle = proto_keyset_format.parse(
        merged.SerializeToString(), secret_key_access.TOKEN
    )
    return str(json_proto_keyset_format.serialize(handle, secret_key_access.TOKEN))


def convert(command: str, keyset: str, associated: bytes, name: str) -> None:
    text = Path(keyset).read_text()
    handle = json_proto_keyset_format.parse(text, secret_key_access.TOKEN)
    cipher = handle.primitive(streaming_aead.StreamingAead)
    with open(name, "rb") as source, open(f"{name}.out", "wb") as target:
        if command == "encrypt":
            with cipher.new_encrypting_stream(target, associated) as stream:
                shutil.copyfileobj(source, stream)
        else:
            with cipher.new_decrypting_stream(source, associated) as stream:
                shutil.copyfileobj(stream, target)


def main(command: str, *arguments: str) -> None:
    streaming_aead.register()
    if command in ("keygen", "keygen-numeric"):
        print(keygen(list(arguments), numeric=command == "keygen-numeric"))
        return
    keyset, associated, *names = arguments
    for name in names:
        convert(command, keyset, associated.encode(), name)


if __name__ == "__main__":
    main(*sys.argv[1:])
