// Levels of detail and wind for a PlantSim .glb in three.js:
//
//   const plants = new Plants(gltf.scene);
//   plants.update(seconds, camera);  // before each render
import * as THREE from "three";

const DECLARED = `
attribute vec2 uv2_, uv3_, texcoord_4, texcoord_5;
uniform sampler2D motion;  // a row for each key, with a turn and a shift for each bone
uniform float loopSeconds, bakedSpeed, flutter, seconds;
uniform vec2 bakedToward;
uniform vec3 wind;  // m/s, in the world
`;

const MOVED = `
#include <begin_vertex>
float speed = length(wind);
vec3 along = wind / max(speed, 1e-6);
// A gust reaches each plant in turn, and no two are quite in step.
vec3 foot = modelMatrix[3].xyz;
float lag = dot(foot, along) / bakedSpeed + 0.5 * sin(12.9 * foot.x + 78.2 * foot.z);
vec2 size = vec2(textureSize(motion, 0));
float row = (fract((seconds - lag) / loopSeconds) * (size.y - 1.0) + 0.5) / size.y;
vec4 bones = vec4(uv2_, uv3_);
vec3 moved = vec3(texcoord_4, texcoord_5.x), leaning = position + moved;
for (int i = 0; i < 4; i++) {
  float bone = floor(bones[i]);
  vec3 turn = textureLod(motion, vec2((2.0 * bone + 0.5) / size.x, row), 0.0).xyz;
  vec3 shift = textureLod(motion, vec2((2.0 * bone + 1.5) / size.x, row), 0.0).xyz;
  moved += (2.0 * (bones[i] - bone) - 0.5) * (shift + cross(turn, leaning));
}
// The sway is turned from the baked wind to the present one.
vec2 toward = normalize((along * mat3(modelMatrix)).xz + 1e-6 * bakedToward);
float c = dot(bakedToward, toward), s = bakedToward.x * toward.y - bakedToward.y * toward.x;
moved.xz = vec2(c * moved.x - s * moved.z, s * moved.x + c * moved.z);
vec3 waves = sin(PI2 * (vec3(1.7, 2.9, 2.3) * seconds + vec3(1, 2, 3) * fract(texcoord_5.y)) + lag);
transformed += moved * min(pow(speed / bakedSpeed, 1.5), 3.0);
transformed += waves * 0.001 * floor(texcoord_5.y) * flutter * speed / (speed + 6.0);
`;

export class Plants {
  windSpeed = null; // m/s. With null, each plant keeps the wind that it was exported in.
  windDirection = 0; // where it blows to, in degrees anticlockwise from +X as seen from above
  flutter = 1;
  reach = 1; // multiplies the distances at which levels switch
  #levels = [];
  #uniforms = [];

  constructor(root) {
    const plants = new Map();
    const copies = [];
    root.traverse((node) => {
      const { plantsim_plant: plant, plantsim_copy: copy } = node.userData;
      if (copy !== undefined) copies.push(node);
      if (plant !== undefined) plants.set(plant, [...(plants.get(plant) ?? []), node]);
    });
    for (const levels of plants.values()) {
      const wind = levels.find((level) => level.userData.plantsim_wind)?.userData.plantsim_wind;
      if (wind) this.#addWind(levels, wind);
      for (const level of levels) {
        delete level.userData.plantsim_wind; // Cloning copies all user data.
        this.#add(level);
      }
    }
    for (const copy of copies) {
      for (const level of plants.get(copy.userData.plantsim_copy)) {
        const shown = level.clone();
        const meshes = level.getObjectsByProperty("isMesh", true);
        shown.getObjectsByProperty("isMesh", true).forEach((mesh, index) => {
          mesh.customDepthMaterial = meshes[index].customDepthMaterial;
        });
        shown.position.copy(copy.position);
        shown.quaternion.copy(copy.quaternion);
        shown.scale.copy(copy.scale);
        copy.parent.add(shown);
        this.#add(shown);
      }
      copy.removeFromParent();
    }
  }

  update(seconds, camera) {
    const turn = THREE.MathUtils.degToRad(this.windDirection);
    for (const uniforms of this.#uniforms) {
      const speed = this.windSpeed ?? uniforms.bakedSpeed.value;
      uniforms.wind.value.set(speed * Math.cos(turn), 0, -speed * Math.sin(turn));
      uniforms.flutter.value = this.flutter;
      uniforms.seconds.value = seconds;
    }
    const eye = camera.getWorldPosition(new THREE.Vector3());
    const place = new THREE.Vector3();
    for (const { level, anchor, middle } of this.#levels) {
      const [from, until] = level.userData.plantsim_range;
      const metres = place.copy(middle).applyMatrix4(anchor.matrixWorld).distanceTo(eye);
      const distance = metres / (this.reach * anchor.matrixWorld.getMaxScaleOnAxis());
      level.visible = distance >= from && (distance < until || !until);
    }
  }

  #add(level) {
    const [low, high] = level.userData.plantsim_bounds.map((each) => new THREE.Vector3(...each));
    // A skinned mesh stands where its root bone does.
    const anchor = level.getObjectByProperty("isSkinnedMesh", true)?.skeleton.bones[0] ?? level;
    anchor.updateWorldMatrix(true, false);
    level.traverse((mesh) => {
      if (mesh.isMesh) mesh.geometry.boundingSphere = new THREE.Box3(low, high).getBoundingSphere(new THREE.Sphere());
    });
    this.#levels.push({ level, anchor, middle: low.clone().lerp(high, 0.5) });
  }

  #addWind(levels, wind) {
    const table = new Uint16Array(Uint8Array.from(atob(wind.table), (c) => c.charCodeAt(0)).buffer);
    const motion = new THREE.DataTexture(table, 2 * wind.bones, wind.keys, THREE.RGBAFormat, THREE.HalfFloatType);
    motion.magFilter = motion.minFilter = THREE.LinearFilter;
    motion.needsUpdate = true;
    const uniforms = {
      motion: { value: motion },
      loopSeconds: { value: wind.seconds },
      bakedSpeed: { value: wind.speed },
      bakedToward: { value: new THREE.Vector2(...wind.toward) },
      wind: { value: new THREE.Vector3() },
      flutter: { value: 1 },
      seconds: { value: 0 },
    };
    this.#uniforms.push(uniforms);
    const swaying = (material) => {
      material.onBeforeCompile = (shader) => {
        Object.assign(shader.uniforms, uniforms);
        shader.vertexShader = DECLARED + shader.vertexShader.replace("#include <begin_vertex>", MOVED);
      };
      return material;
    };
    for (const level of levels) {
      level.traverse((mesh) => {
        if (!mesh.isMesh) return;
        // three.js declares uv2 and uv3 itself, but only if a texture uses them.
        mesh.geometry.setAttribute("uv2_", mesh.geometry.attributes.uv2);
        mesh.geometry.setAttribute("uv3_", mesh.geometry.attributes.uv3);
        mesh.material = swaying(mesh.material.clone());
        mesh.customDepthMaterial = swaying(new THREE.MeshDepthMaterial());
      });
    }
  }
}
