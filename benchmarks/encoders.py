"""The pretrained encoders' features and speed, beside those of sentence-transformers.

    python benchmarks/encoders.py DATA

It needs sentence-transformers, which runs in a process of its own, by the interpreter in
PEER_PYTHON if that is set. Times are the processor's, summed over threads.
"""

import json
import os
import subprocess
import sys
import time

import common
import numpy as np
from coding import rows
from common import Folders, report

from keras_hyperbolic.text.encoders import loading

PROMPTS = {
    "sentence-transformers/all-MiniLM-L6-v2": None,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": None,
    "sentence-transformers/all-mpnet-base-v2": None,
    "intfloat/e5-small-v2": "query: ",
}
ODD = [
    *("caméra", "CAFÉ jalapeño İstanbul ΟΔΟΣ Straße", "cafe\u0301", "红色的自行车 和 咖啡", "🚲"),
    *("pizza 🍕 time 👩‍👩‍👧 ❤️", "จักรยาน สีแดง", "한국어 테스트", "Молочные продукты", "حليب طازج"),
    *("ｆｕｌｌ ﬁne ½ ™", "a\tb\u200bc\u00a0d", "PlayStation_5", "x" * 120),
]
PEER = """
import json, sys, time
from sentence_transformers import SentenceTransformer
name, prompt, groups = json.load(sys.stdin)
model, found = SentenceTransformer(name, device="cpu"), {}
model.encode(["warm"])
for group, texts in groups.items():
    start = time.process_time()
    features = model.encode(texts, prompt=prompt, normalize_embeddings=True)
    found[group] = features.tolist(), time.process_time() - start
print(json.dumps(found))
"""


def beside_the_peer(folders: Folders) -> None:
    listings = rows(folders.data / "records/mwpd/validation.jsonl.gz")
    products = rows(folders.data / "records/coicop/products.csv.gz")
    groups = {
        "odd": ODD,
        "short": list(dict.fromkeys(row["name"] for row in products))[:256],
        "long": [x["Description"] for x in listings if len(x["Description"]) > 3000][:4],
    }
    line = [os.environ.get("PEER_PYTHON", sys.executable), "-c", PEER]
    for name, prompt in PROMPTS.items():
        asked = json.dumps([name, prompt, groups])
        peer = subprocess.run(line, input=asked, capture_output=True, text=True, check=True).stdout
        encoder, cosines, speeds = loading.pretrained(f"hf://{name}"), [], {}
        encoder.encode(["warm"])
        for group, (expected, seconds) in json.loads(peer).items():
            start = time.process_time()
            cosines += list(np.sum(encoder.encode(groups[group]) * expected, axis=1))
            speeds[group] = seconds / (time.process_time() - start)
        report(name, least_cosine=f"{min(cosines):.7f}", short=speeds["short"], long=speeds["long"])


if __name__ == "__main__":
    common.main(__doc__, beside_the_peer)
