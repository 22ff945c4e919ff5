"""A Spark job with a shuffle. Usage: word_lengths.py ANSWER_FILE"""

import json
import os
import sys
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
