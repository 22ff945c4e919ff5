"""A Spark job with a shuffle. Usage: word_lengths.py ANSWER_FILE

It stays up for as long as ANSWER_FILE.hold exists.
"""

import json
import os
import sys
import time
from operator import add
from pathlib import Path

from pyspark import SparkContext

with SparkContext(appName="word lengths") as spark:
    lengths = spark.parallelize(range(100_000), 4).map(lambda number: (len(str(number)), 1))
    answer = {
        "counts": lengths.reduceByKey(add, 3).collectAsMap(),
        "executor": spark.parallelize([0], 1).map(lambda _: os.environ["CONTAINER_ID"]).first(),
        "driver": os.environ.get("CONTAINER_ID"),
    }
    Path(sys.argv[1]).write_text(json.dumps(answer))
    while Path(f"{sys.argv[1]}.hold").exists():
        time.sleep(0.1)
