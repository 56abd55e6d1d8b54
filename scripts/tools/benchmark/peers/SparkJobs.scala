import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD

/** The jobs of jobs/bench/library.cpp on Spark: SparkJobs CORES JOB (PAIRS KEYS | FILE). */
object SparkJobs {
  val Bins = 1 << 16

  def mixed(number: Long): Long = {
    var bits = number + 0x9e3779b97f4a7c15L
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL
    bits ^ (bits >>> 31)
  }

  def digest(key: Long, first: Long, second: Long = 0): Long = (key | 1) * (1 + first + 3 * second)

  /** The best of three runs, of which the first warms the JVM up. */
  def timed[R](work: () => R): (Double, R) = (1 to 3).map { _ =>
    val start = System.nanoTime
    val result = work()
    ((System.nanoTime - start) / 1e9, result)
  }.minBy(_._1)

  /** The result is counted and not kept, which spares Spark the caching that fanin's time includes. */
  def counted[T](make: () => RDD[T])(digestOf: T => Long): (Double, Long, Long) = {
    val (seconds, (result, rows)) = timed { () => val result = make(); (result, result.count()) }
    (seconds, rows, result.map(digestOf).fold(0L)(_ + _))
  }

  def main(arguments: Array[String]): Unit = {
    val cores = arguments(0).toInt
    val spark = new SparkContext(new SparkConf().setMaster(s"local[$cores]").setAppName("benchmark")
      .set("spark.ui.enabled", "false").set("spark.log.level", "ERROR").set("spark.shuffle.compress", "false")
      .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer"))

    def cachedPairs(): RDD[(Long, Long)] = {
      val keys = arguments(3).toLong
      val pairs = spark.range(0, arguments(2).toLong, 1, cores)
        .map(i => (mixed(java.lang.Long.remainderUnsigned(mixed(i), keys)), i % 100)).cache()
      pairs.count()
      pairs
    }

    val (seconds, rows, sum) = arguments(1) match {
      case "wordcount" =>
        counted(() => spark.textFile(arguments(2), cores).flatMap(_.split(' ')).map((_, 1L)).reduceByKey(_ + _)) {
          case (word, count) => digest(word.length, count)
        }
      case "reduce" =>
        val pairs = cachedPairs()
        counted(() => pairs.reduceByKey(_ + _)) { case (key, total) => digest(key, total) }
      case "group" =>
        val pairs = cachedPairs()
        counted(() => pairs.groupByKey()) { case (key, values) => digest(key, values.size, values.sum) }
      case "histogram" =>
        val pairs = cachedPairs()
        val (seconds, bins) = timed(() => pairs.treeAggregate(new Array[Long](Bins))(
          (bins, pair) => { bins((pair._1 & (Bins - 1)).toInt) += pair._2; bins },
          (bins, more) => { var i = 0; while (i < Bins) { bins(i) += more(i); i += 1 }; bins }))
        (seconds, Bins.toLong, bins.indices.map(i => digest(i, bins(i))).sum)
    }
    spark.stop()
    println(s"""{"seconds": $seconds, "answer": [$rows, $sum]}""")
  }
}
