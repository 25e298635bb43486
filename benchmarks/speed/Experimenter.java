import java.beans.PropertyDescriptor;
import java.io.File;
import java.io.FileReader;
import javax.swing.DefaultListModel;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.Range;
import weka.experiment.*;

/** Weka's Experimenter without its window: J48, NaiveBayes and IBk, 10 x 10, and its t-test. */
public class Experimenter {
  public static void main(String[] arguments) throws Exception {
    CrossValidationResultProducer producer = new CrossValidationResultProducer();
    producer.setNumFolds(10);
    ClassifierSplitEvaluator evaluator = new ClassifierSplitEvaluator();
    producer.setSplitEvaluator(evaluator);
    InstancesResultListener listener = new InstancesResultListener();
    listener.setOutputFile(new File("results.arff"));
    DefaultListModel<File> datasets = new DefaultListModel<>();
    datasets.addElement(new File(arguments[0]));

    Experiment experiment = new Experiment();
    experiment.setResultProducer(producer);
    experiment.setResultListener(listener);
    experiment.setDatasets(datasets);
    experiment.setRunLower(1);
    experiment.setRunUpper(10);
    experiment.setUsePropertyIterator(true);
    experiment.setPropertyPath(new PropertyNode[] {
      node(evaluator, "splitEvaluator", CrossValidationResultProducer.class),
      node(evaluator.getClassifier(), "classifier", ClassifierSplitEvaluator.class),
    });
    experiment.setPropertyArray(new Classifier[] {
      new weka.classifiers.trees.J48(),
      new weka.classifiers.bayes.NaiveBayes(),
      new weka.classifiers.lazy.IBk(),
    });
    experiment.initialize();
    experiment.runExperiment();
    experiment.postProcess();

    Instances results = new Instances(new FileReader("results.arff"));
    PairedCorrectedTTester tester = new PairedCorrectedTTester();
    tester.setInstances(results);
    tester.setRunColumn(results.attribute("Key_Run").index());
    tester.setFoldColumn(results.attribute("Key_Fold").index());
    tester.setDatasetKeyColumns(new Range("" + (results.attribute("Key_Dataset").index() + 1)));
    tester.setResultsetKeyColumns(new Range("" + (results.attribute("Key_Scheme").index() + 1)));
    System.out.println(tester.multiResultsetFull(0, results.attribute("Percent_correct").index()));
  }

  private static PropertyNode node(Object value, String name, Class<?> owner) throws Exception {
    return new PropertyNode(value, new PropertyDescriptor(name, owner), owner);
  }
}
