import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, Row, SparkSession}
import org.apache.spark.sql.functions.{col, collect_list, explode, split, sum}

/** The jobs of jobs/bench/library.cpp on Spark: SparkJobs CORES (RDDs | DataFrames) JOB (PAIRS KEYS | FILE). */
object SparkJobs {
  val Bins = 1 << 16

  /** Seconds, rows and checksum. */
  type Outcome = (Double, Long, Long)

  def mixed(number: Long): Long = {
    var bits = number + 0x9e3779b97f4a7c15L
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL
    bits ^ (bits >>> 31)
  }

  def digest(key: Long, first: Long, second: Long = 0): Long = (key | 1) * (1 + first + 3 * second)

  /** The median of three runs, after one that warms the JVM up. */
  def timed[R](work: () => R): (Double, R) = (0 to 3).map { _ =>
    val start = System.nanoTime
    val result = work()
    ((System.nanoTime - start) / 1e9, result)
  }.tail.sortBy(_._1).apply(1)

  /** The result is counted and not kept, which spares Spark the caching that fanin's time includes. */
  def counted[T](make: () => RDD[T])(digestOf: T => Long): Outcome = {
    val (seconds, (result, rows)) = timed { () => val result = make(); (result, result.count()) }
    (seconds, rows, result.map(digestOf).fold(0L)(_ + _))
  }

  /** The same for a DataFrame. It is written to nowhere, since a count would not compute the aggregates. */
  def discarded(make: () => DataFrame)(digestOf: Row => Long): Outcome = {
    val (seconds, _) = timed(() => make().write.format("noop").mode("overwrite").save())
    val (rows, total) = make().rdd.map(row => (1L, digestOf(row))).fold((0L, 0L))((a, b) => (a._1 + b._1, a._2 + b._2))
    (seconds, rows, total)
  }

  def ofBins(seconds: Double, bins: Array[Long]): Outcome =
    (seconds, Bins.toLong, bins.indices.map(i => digest(i, bins(i))).sum)

  def randomPairs(spark: SparkContext, size: Seq[String]): RDD[(Long, Long)] = {
    val keys = size(1).toLong
    spark.range(0, size(0).toLong).map(i => (mixed(java.lang.Long.remainderUnsigned(mixed(i), keys)), i % 100))
  }

  def withRdds(spark: SparkContext, job: String, input: Seq[String]): Outcome = {
    if (job == "wordcount") {
      return counted(() => spark.textFile(input(0), spark.defaultParallelism).flatMap(_.split(' ')).map((_, 1L)).reduceByKey(_ + _)) {
        case (word, count) => digest(word.length, count)
      }
    }
    val pairs = randomPairs(spark, input).cache()
    pairs.count()
    job match {
      case "reduce" => counted(() => pairs.reduceByKey(_ + _)) { case (key, total) => digest(key, total) }
      case "group" =>
        counted(() => pairs.groupByKey()) { case (key, values) => digest(key, values.size, values.sum) }
      case "histogram" =>
        val (seconds, bins) = timed(() => pairs.treeAggregate(new Array[Long](Bins))(
          (bins, pair) => { bins((pair._1 & (Bins - 1)).toInt) += pair._2; bins },
          (bins, more) => { var i = 0; while (i < Bins) { bins(i) += more(i); i += 1 }; bins }))
        ofBins(seconds, bins)
    }
  }

  def withDataFrames(spark: SparkSession, job: String, input: Seq[String]): Outcome = {
    import spark.implicits._
    if (job == "wordcount") {
      return discarded(() => spark.read.text(input(0)).select(explode(split(col("value"), " "))).groupBy("col").count()) {
        row => digest(row.getString(0).length, row.getLong(1))
      }
    }
    val pairs = randomPairs(spark.sparkContext, input).toDF("k", "v").cache()
    pairs.count()
    job match {
      case "reduce" => discarded(() => pairs.groupBy("k").agg(sum("v")))(row => digest(row.getLong(0), row.getLong(1)))
      case "group" =>
        discarded(() => pairs.groupBy("k").agg(collect_list("v"))) { row =>
          val values = row.getSeq[Long](1)
          digest(row.getLong(0), values.size, values.sum)
        }
      case "histogram" =>
        val (seconds, rows) = timed(() => pairs.groupBy(col("k").bitwiseAND(Bins - 1)).agg(sum("v")).collect())
        val bins = new Array[Long](Bins)
        for (row <- rows) bins(row.getLong(0).toInt) = row.getLong(1)
        ofBins(seconds, bins)
    }
  }

  def main(arguments: Array[String]): Unit = {
    val Array(cores, api, job, input @ _*) = arguments
    val spark = SparkSession.builder().config(new SparkConf().setMaster(s"local[$cores]").setAppName("benchmark")
      .set("spark.ui.enabled", "false").set("spark.log.level", "ERROR").set("spark.shuffle.compress", "false")
      .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
      .set("spark.sql.shuffle.partitions", cores).set("spark.sql.ansi.enabled", "false")
      .set("spark.sql.inMemoryColumnarStorage.compressed", "false")
      // collect_list would fall back to sorting at 128 groups.
      .set("spark.sql.objectHashAggregate.sortBased.fallbackThreshold", Int.MaxValue.toString)).getOrCreate()
    val (seconds, rows, total) =
      if (api == "RDDs") withRdds(spark.sparkContext, job, input) else withDataFrames(spark, job, input)
    spark.stop()
    println(s"""{"seconds": $seconds, "answer": [$rows, $total]}""")
  }
}
